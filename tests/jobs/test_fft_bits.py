"""The same bits on any ranks, in slabs and in pencils."""

import numpy as np
import pytest
from fourier import noise
from harness import assert_same_bits, write

POWER = {"input_power": [[0, 0], [0.5, 3], [9, 0.1]], "operation": "random_field", "seed": 4}
JOBS = {
    "spectrum": {"field": 9 + noise([3, 20, 18], "f4"), "operation": "spectrum", "window": "hann"},
    "poisson": {"field": noise([16, 32, 64]), "operation": "poisson"},
    "flat poisson": {"field": noise([45, 38, 2], "c8"), "operation": "poisson", "axes": [0, 1]},
    "energy": {"field": noise([3, 4, 16, 35], "f4"), "operation": "energy_spectrum", "axes": [1, 2, 3]},
    "cross": {
        "field": noise([67_200]),
        "second_field": noise([67_200], seed=1),
        "operation": "cross_spectrum",
    },
    "random": POWER | {"shape": [2, 30, 32], "precision": "f32"},
    "random line": POWER | {"shape": [1 << 17]},
    "inverse": {"field": noise([16, 16, 17], "c8"), "operation": "real_inverse"},
}


@pytest.mark.parametrize("name", JOBS)
def test_any_ranks_and_threads(device, twin, tmp_path, name):
    path = write(tmp_path / "in.h5", workload="fft", **JOBS[name])
    alone = device(path, "--threads", 2).result
    assert_same_bits(device(path, ranks=6).result, alone)
    assert_same_bits(twin(path, ranks=2 + len(name) % 2).result, alone)


@pytest.mark.parametrize("ranks", [2, 6])
def test_many_rounds(device, tmp_path, ranks):
    """The planes are more than one chunk, and do not divide among the ranks or the rounds."""
    shape = [75, 37, 210] if ranks == 2 else [5, 301, 330]
    path = write(tmp_path / "in.h5", workload="fft", field=noise(shape), operation="poisson")
    assert_same_bits(device(path, ranks=ranks).result, device(path).result)


def test_more_ranks_than_planes_all_work(cpu, tmp_path):
    field = noise([4, 4, 6])
    outcome = cpu(write(tmp_path / "in.h5", workload="fft", field=field), ranks=12)
    np.testing.assert_allclose(outcome.result["transform"], np.fft.fftn(field), rtol=0, atol=1e-13)
    assert " 0 rows" not in outcome.err
