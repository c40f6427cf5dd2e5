"""Space is cut in every direction, and no bit depends on how."""

import numpy as np
import pytest
from agents import job
from harness import assert_same_bits, machines

SWARM = """
    #define DIM {}
    #define FIELDS(F) F(int64_t, trail)
    #define PARAMS(P) P(real, stride, 0.02, "Of a move.") P(real, fertility, 0, "Each step.")
    #define TALLIES(T) T(met)
    #define PHASES(X) X(meet, 1)
    #include <simgpu/agent.h>
    INIT {{ for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform(); }}
    PHASE(meet) {{
        FOR_NEAR(other) {{
            me->trail = (31 * me->trail + other->id + other->trail) % 1000003;
            tally(met, 1);
        }}
        for (int d = 0; d < DIM; ++d) me->position[d] += param.stride * normal();
        {}
    }}
"""
BIRTHS = "for (int k = 0; k < 2; ++k) if (uniform() < param.fertility) spawn(*me);"


@machines(cpu=[4], standin=[3], gpu=[2], nccl=[3])
@pytest.mark.parametrize("births", ["", BIRTHS], ids=["fixed", "births"])
def test_the_interior_goes_first_with_the_same_bits(launcher, tmp_path, kind, ranks, births):
    arguments = job(tmp_path, SWARM.format(2, births), count=20000, box=[100, 130], fertility=0.1, steps=6)
    assert_same_bits(launcher(kind)(*arguments, ranks=ranks).result, launcher(kind)(*arguments).result)


@pytest.mark.parametrize("seed", range(6))
def test_any_box_on_any_ranks(cpu, tmp_path, seed):
    random = np.random.default_rng(seed)
    dimensions = 1 + seed % 3
    given = {
        "box": random.uniform(2, 40 if seed < 3 else 12, dimensions),
        "stride": random.choice([0.1, 5.0]),
    }
    given["boundary"] = ",".join(random.choice(["periodic", "open"], dimensions))
    arguments = job(tmp_path, SWARM.format(dimensions, BIRTHS), count=200, fertility=0.02, steps=20, **given)
    assert_same_bits(cpu(*arguments, ranks=5 + seed % 3).result, cpu(*arguments).result)


def test_a_cube_eight_radii_wide_keeps_64_ranks_busy(cpu, tmp_path):
    arguments = ["workload=agents", "model=circles", "count=20000", "box=16", "steps=2"]
    shared = cpu(*arguments, ranks=64).result
    assert_same_bits(shared, cpu(*arguments).result)
    assert shared["run@fewest_agents"] > 0.6 * 20000 / 64
    assert shared["run@most_agents"] < 1.3 * 20000 / 64
