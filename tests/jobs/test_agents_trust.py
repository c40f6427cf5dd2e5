"""Agents are right, or they stop: first totals, misuses of the language, REQUIRE, and the limits of f32."""

import shutil

import h5py
import numpy as np
import pytest
from agents import job
from harness import assert_same_bits, write

OPINIONS = """
    #define DIM 0
    #define FIELDS(F) F(real, opinion)
    #define TALLIES(T) T(opinion) T(talks)
    #define PHASES(X) X(talk, 0)
    #include <simgpu/agent.h>
    INIT { me->opinion = 10; }
    PHASE(talk) {
        me->opinion += (total.opinion / population - me->opinion) / 2;
        tally(opinion, me->opinion);
        tally(talks, 1);
    }
"""
OBSERVED = OPINIONS + "    OBSERVE { tally(opinion, me->opinion); }\n"


@pytest.mark.sanitize
@pytest.mark.parametrize("agents", [{"opinion": [10.0] * 4}, {"count": 4}], ids=["read", "made"])
def test_observe_gives_the_first_totals(run, tmp_path, agents):
    result = run(*job(tmp_path, OBSERVED, steps=2, **agents), ranks=3).result
    assert result["opinion"].tolist() == [10] * 4
    assert (result["series/opinion"].tolist(), result["series/talks"].tolist()) == ([40] * 3, [0, 4, 4])


def test_changed_agents_are_observed_again(device, tmp_path):
    path = device(*job(tmp_path, OBSERVED, steps=2, opinion=[1.0, 2, 3, 10])).folder / "result.h5"

    def first_row(*arguments, **changes):
        result = device(*arguments, "--allow-code", steps=3, ranks=2, **changes).result
        return [result[f"series/{name}"][0] for name in ("opinion", "talks")]

    assert first_row(path) == [16, 4]
    assert first_row(path, opinion=1) == [4, 0]
    with h5py.File(shutil.copy(path, tmp_path / "edited.h5"), "a") as file:
        file["opinion"][0] += 4
    assert first_row("edited.h5") == [20, 0]


def test_unknown_totals_are_refused(cpu, tmp_path):
    cpu(*job(tmp_path, OPINIONS, steps=1, opinion=[10.0] * 4)).assert_error("total.opinion", "OBSERVE")
    made = job(tmp_path, OPINIONS.replace("= 10;", "= me->id; tally(opinion, me->id);"), count=4)
    path = cpu(*made, steps=2).folder / "result.h5"
    whole, rest = cpu(*made, steps=4).result, cpu(path, "--allow-code", steps=4).result
    assert_same_bits(rest, whole, ignore=("run@", "series/"))
    cpu(path, "--allow-code", steps=4, opinion=1).assert_error("total.opinion", "OBSERVE")
    mention = OPINIONS.replace("total.opinion", "/* total.opinion */ 40")
    assert cpu(*job(tmp_path, mention, steps=1, opinion=[10.0] * 4)).code == 0


@pytest.mark.parametrize("model", ["boids", "life", "predator_prey", "schelling", "sir", "walk"])
def test_built_in_models_go_on_alike_from_bare_data(cpu, tmp_path, model):
    setting = {"workload": "agents", "model": model, "box": 20}
    start = cpu(**setting, count=300 if model == "schelling" else 400, steps=0).result
    arrays = {name: value for name, value in start.items() if not {"@", "/"} & set(name)}
    made, given = (
        cpu(**setting, count=len(start["id"]), steps=5),
        cpu(write(tmp_path / "in.h5", **setting, **arrays), steps=5),
    )
    assert_same_bits(given.result, made.result)


MISUSED = """
    #define DIM 1
    #define PHASES(X) X(first, 1) X(second, RADIUS)
    #include <simgpu/agent.h>
    FN real root(CONTEXT, real x) { REQUIRE(x >= 0, "no root of 100% negative %s"); return sqrt(x); }
    INIT { me->position[0] = me->id; }
    PHASE(first) { claim(0, me->id, 0); if (me->id >= 700 && step == 2) { FIRST; } }
    PHASE(second) { if (me->id >= 700 && step == 2) { SECOND; } }
"""
MISUSES = {
    "slot 2": ("claim(2, 1, 0)", "", 0, [":6:", "slot"], 2),
    "slot -1": ("", "if (won(-1)) die()", 0, [":7:", "slot"], 2),
    "early won": ("if (won(0)) die()", "", 0, [":6:", "won", "first phase"], 2),
    "no radius": ("", "FOR_NEAR(other) die()", 0, [":7:", "FOR_NEAR", "radius"], 2),
    "no radius, as a real": ("", "FOR_NEAR(other) die()", 0.0, [":7:", "FOR_NEAR"], 2),
    "helper": ("", "me->position[0] = root(PASS, -1)", 0, [":4: no root of 100% negative %s"], 1),
    "guard": ('REQUIRE(me->id < 0, "stop"); *(volatile int *)(step - 2) = 1', "", 0, [":6: stop"], 1),
}


@pytest.mark.parametrize("name", MISUSES)
def test_a_fault_names_its_line_agent_and_step(device, tmp_path, name):
    first, second, radius, words, code = MISUSES[name]
    source = MISUSED.replace("FIRST", first).replace("SECOND", second).replace("RADIUS", str(radius))
    outcome = device(*job(tmp_path, source, count=3000, box=3000, steps=5), "--threads", 2, ranks=2)
    outcome.assert_error("model.c", *words, "agent 700, step 2", code=code)


def test_observe_only_looks(cpu, tmp_path):
    cpu(*job(tmp_path, OPINIONS + "    OBSERVE { die(); }", count=3)).assert_error("OBSERVE only looks")


@pytest.mark.parametrize(
    ("model", "agents", "word"),
    [
        ("schelling", {"count": 5000, "box": 64}, "more agents than"),
        ("schelling", {"count": 50, "box": 8.5}, "whole"),
        ("schelling", {"position": [[1, 1], [2, 2.5], [3, 3]], "box": 8}, "whole"),
        ("life", {"count": 5000, "box": 64}, "one agent for each cell"),
        ("life", {"count": 4000, "box": 64}, "one agent for each cell"),
        ("life", {"count": 16, "box": 4.5}, "whole"),
        ("sir", {"position": np.ones((3, 2)), "state": [0, 1, 3], "box": 8}, "state must be"),
    ],
)
def test_built_in_models_refuse_what_they_cannot_be(cpu, tmp_path, model, agents, word):
    cpu(write(tmp_path / "in.h5", workload="agents", model=model, steps=1, **agents)).assert_error(
        model, word
    )
    assert not list(tmp_path.glob("*.out"))


def test_two_agents_in_a_cell_are_refused(device, tmp_path):
    path = write(
        tmp_path / "in.h5", workload="agents", model="schelling", position=[[0, 0], [2, 2], [2, 2]], box=8
    )
    device(path, steps=1).assert_error("two agents are in one cell", "agent 1", code=1)


def test_steps_are_not_rounded_away(device):
    walk = {"workload": "agents", "model": "walk", "count": 500, "steps": 20, "precision": "f32"}
    device(**walk, box=1e8, ranks=2).assert_error("precision=f64", "moves")
    device(**walk, box=100, sigma=1e-6).assert_error("precision=f64", "moves")
    device(**walk | {"precision": "f64"}, box=1e20).assert_error("smaller box")
    for box, sigma in ((3e4, 1), (1e8, 1e5)):
        result = device(**walk, box=box, sigma=sigma).result
        assert (result["position"][:, 0] - box / 2 - result["dx"]).std() < 1e-3 * result["dx"].std()


def test_a_radius_is_not_lost_in_rounding(device, tmp_path):
    path = write(
        tmp_path / "in.h5", workload="agents", position=1e7 + np.random.default_rng(1).uniform(0, 9, (99, 3))
    )
    job = {"model": "circles", "box": 1e8, "boundary": "open", "steps": 1}
    device(path, **job, precision="f32").assert_error("precision=f64", "radius")
    assert device(path, **job).code == 0


@pytest.mark.parametrize("radius", [0, 1])
def test_an_agent_that_strays_too_far_for_f32_stops_the_run(device, tmp_path, radius):
    source = f"""
        #define DIM 1
        #define PHASES(X) X(move, {radius})
        #include <simgpu/agent.h>
        INIT {{ me->position[0] = 1; }}
        PHASE(move) {{ me->position[0] += me->id == 3 && step == 4 ? -9 : uniform(); }}
    """
    outcome = device(*job(tmp_path, source, count=9, box=1e9, steps=9, precision="f32"))
    outcome.assert_error("agent 3", "step 5", "precision=f64", code=1)


@pytest.mark.parametrize(
    ("lists", "words"),
    [
        (
            '#define PARAMS(P) P(real, ill, 1, "")\n#define TALLIES(T) T(ill)',
            ["ill is in PARAMS and again in TALLIES"],
        ),
        ("#define FIELDS(F) F(real, v[2][2])", ["v[2][2] is not a plain name", "one index"]),
    ],
)
def test_mistakes_in_the_lists_are_told_plainly(device, tmp_path, lists, words):
    source = f"#define DIM 0\n{lists}\n#include <simgpu/agent.h>\nINIT {{}}\n"
    device(*job(tmp_path, source, count=1)).assert_error(*words)


def test_moves_that_begin_later_are_not_rounded_away(device, tmp_path):
    source = """
        #define DIM 1
        #define FIELDS(F) F(real, v)
        #define PHASES(X) X(move, 0)
        #include <simgpu/agent.h>
        INIT { me->position[0] = box[0] / 2; }
        PHASE(move) { me->position[0] += me->v; me->v += (real)1e-3; }
    """
    arguments = job(tmp_path, source, count=4, steps=30, precision="f32")
    device(*arguments, box=1e8).assert_error("precision=f64", code=1)
    assert device(*arguments, box=100).result["position"][0, 0] == pytest.approx(50.435, abs=1e-4)


def test_a_changed_parameter_is_observed_again(cpu, tmp_path):
    source = OBSERVED.replace("tally(opinion, me->opinion)", "tally(opinion, param.unit * me->opinion)")
    source = '    #define PARAMS(P) P(real, unit, 1, "")' + source
    path = cpu(*job(tmp_path, source, steps=2, opinion=[10.0] * 4)).folder / "result.h5"
    for unit, talks in ((1, 4), (2, 0)):
        result = cpu(path, "--allow-code", unit=unit).result
        assert (result["series/opinion"][0], result["series/talks"][0]) == (40 * unit, talks)
