"""Every path and statistic against NumPy's redrawing of them, and the same bits however a job is split."""

import gzip

import numpy as np
import pytest
from fourier import error
from fractional import STATISTICS, assert_columns, example, launch, philox, solve, survival
from harness import ROOT, assert_same_bits, case, machines, memory, public


def test_the_oracle_passes_the_published_philox_vectors():
    lines = public("philox4x32_kat.txt").read_text().splitlines()
    vectors = [[int(word, 16) for word in line.split()[2:]] for line in lines if line.split()[1:2] == ["10"]]
    assert vectors
    for words in vectors:
        assert np.ravel(philox(words[:4], words[4] | words[5] << 32)).tolist() == words[6:]


# A GPU has one kernel for the rings of up to 2^8 points, one for each up to 2^14 in f32, and one for those up
# to 2^13 in f64 or for rbergomi; and others for rings of 3 x 2^9 to 3 x 2^12 and 5 x 2^9 to 5 x 2^11. Longer
# rings go by rows, with a kernel for each length of 2^11 to 2^14, and the longest through cuFFT. Those two
# are walked in spans of 2,048 steps.
SHORT_NOISE = [1, 27, 128, 200, 512, 700, 1000, 1100, 1536, 2048, 2500, 3000, 4000, 5120, 6144, 8192]
STEPS = {
    "gpu": {
        ("fgn", "f32"): [*SHORT_NOISE, 9001, 13000, 24000, 65536, 81000, 140000],
        ("fbm", "f32"): [13, 100, 256, 768, 1024, 1400, 2000, 2500, 3000, 4096, 6000, 10241, 30000, 140000],
        ("fou", "f32"): [50, 300, 1100, 5000, 7000, 8193],
        ("rbergomi", "f32"): [12, 500, 5000, 8300],
        ("fgn", "f64"): [40, 1025, 1500, 4097, 6000],
        ("fbm", "f64"): [1, 600, 3072, 4096],
        ("fou", "f64"): [4500, 6500],
        ("rbergomi", "f64"): [100, 2500, 4200],
    },
    "cpu": {
        ("fgn", "f32"): [1, 600, 1000],
        ("fbm", "f32"): [17, 9001],
        ("fou", "f32"): [256],
        ("rbergomi", "f32"): [12, 500],
        ("fgn", "f64"): [16, 4097],
        ("fbm", "f64"): [1],
        ("fou", "f64"): [1100],
        ("rbergomi", "f64"): [1, 129],
    },
}


@pytest.mark.parametrize(
    ("kind", "process", "precision", "steps"),
    [
        case(kind, *pair, steps)
        for kind in STEPS
        for pair, lengths in STEPS[kind].items()
        for steps in lengths
    ],
)
def test_paths_and_statistics_are_numpys(launcher, kind, process, precision, steps):
    """An odd count, which ends part of the way through a later chunk."""
    count = max(2**17 // max(steps, 16), 64) + 6 | 1
    solve(launcher(kind), **example(process, steps, count, precision=precision))


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("kind", "ranks", "process", "steps", "count", "precision"),
    [
        case("cpu", 3, "fou", 5, 8195, "f32"),
        case("standin", 2, "rbergomi", 130, 771, "f32"),
        case("standin", 1, "fgn", 600, 1, "f64"),
        case("cpu", 2, "rbergomi", 21, 3, "f64", marks=[pytest.mark.leaks]),
    ],
)
def test_ranks_and_threads_with_little_to_do(launcher, kind, ranks, process, steps, count, precision):
    job = example(process, steps, count, precision=precision)
    solve(launcher(kind), "--threads", 2, "--max-memory", "3M", ranks=ranks, **job)


def test_a_longer_ring_is_kept_by_its_result_until_the_steps_change(device):
    first = solve(device, **example("fbm", 1100, 5, ring=3072))
    stored = first.folder / "result.h5"
    assert_same_bits(device(stored, "steps=1100").result, first.result)
    assert device(stored, "steps=1101").result["@ring"] == 2560


@pytest.mark.parametrize("given", [[], ["ring=3072"]])
def test_a_checkpoint_of_format_1_goes_on_with_its_ring(cpu, tmp_path, given):
    """Version 0.1.0 was stopped near the end of this job."""
    job = {"workload": "paths", "hurst": 0.8, "t_end": 3, "steps": 1100, "count": 31000, "keep": 0, "seed": 5}
    (tmp_path / "out").mkdir()
    frozen = ROOT / "tests/fixtures/paths_checkpoint_0.1.0.h5.gz"
    (tmp_path / "out/checkpoint.h5").write_bytes(gzip.decompress(frozen.read_bytes()))
    cpu("-o", "out", "--resume", **job, ring=2560).assert_error("ring is 3072 there, and 2560 here")
    result = cpu("-o", "out", "--resume", *given, **job).result
    assert result["@ring"] == 3072
    np.testing.assert_allclose(result["variance"], cpu(**job, ring=3072).result["variance"], rtol=1e-12)


@pytest.mark.parametrize(
    ("process", "ring", "least"), [("fgn", 2048, 2560), ("fou", 2600, 3072), ("rbergomi", 3072, 4096)]
)
def test_a_ring_that_does_not_serve_is_refused(cpu, process, ring, least):
    launch(cpu, **example(process, 1100, 5, ring=ring)).assert_error(
        f"ring={ring}", f"the next that does is {least}"
    )


@pytest.mark.parametrize("level", ["baseline", "x86-64-v3"])
@pytest.mark.parametrize(("process", "precision"), [("fbm", "f64"), ("rbergomi", "f32")])
def test_narrower_vectors_draw_the_same_paths(cpu, level, process, precision):
    cpu.environment["SIMGPU_CPU_LEVEL"] = level
    solve(cpu, **example(process, 150, 41, precision=precision))


@machines(standin=[2], gpu=[2])
def test_a_cpu_and_a_card_share_a_job(launcher, kind, ranks):
    run = launcher(kind)
    run.options = ["--balance", "even"]
    each = [{"SIMGPU_BACKEND": backend} for backend in ("cpu", "cuda")]
    result = solve(run, each=each, **example("rbergomi", 200, 1501, precision="f32")).result
    assert result["run@backends"] == f"cpu,{run.backend}"


@pytest.mark.parametrize(
    ("kinds", "process", "steps", "count", "precision"),
    [
        (["cpu", "cpu", "standin"], "fgn", 60, 20001, "f32"),
        (["cpu", "cpu", "standin"], "rbergomi", 250, 4999, "f64"),
        pytest.param(["gpu", "gpu", "nccl"], "rbergomi", 250, 19999, "f32", marks=pytest.mark.gpu),
        pytest.param(["gpu", "gpu", "nccl"], "rbergomi", 250, 19999, "f64", marks=pytest.mark.gpu),
        pytest.param(["gpu", "gpu", "nccl"], "fbm", 600, 4999, "f32", marks=pytest.mark.gpu),
        pytest.param(["gpu", "gpu", "nccl"], "fbm", 8200, 1001, "f32", marks=pytest.mark.gpu),
    ],
)
def test_ranks_threads_budget_and_keep_change_no_bit(launcher, kinds, process, steps, count, precision):
    job = example(process, steps, count, precision=precision)
    whole = launch(launcher(kinds[0]), **job)
    expected = whole.result
    budget = int(memory(whole)[0] / 3)
    tight = launch(launcher(kinds[1]), "--max-memory", budget, "--threads", 2, ranks=2, **job)
    assert max(memory(tight)) <= 1.01 * budget
    assert_same_bits(tight.result, expected)
    keep = count // 3 | 1
    fewer = launch(launcher(kinds[2]), ranks=3, **{**job, "keep": keep}).result
    assert_same_bits(fewer, {**expected, "paths": expected["paths"][:keep], "@keep": keep})


def test_a_path_does_not_depend_on_count_and_seeds_share_none(device):
    job = {"workload": "paths", "hurst": 0.7, "steps": 300, "precision": "f32"}
    many, few, others = (
        device(**job, count=count, seed=seed).result["paths"]
        for count, seed in [(700, 1), (259, 1), (700, 2)]
    )
    np.testing.assert_array_equal(few, many[:259])
    likeness = np.corrcoef(np.diff(np.vstack([many, others])))
    assert abs(likeness - np.eye(1400)).max() < 0.45


def test_statistics_need_no_stored_paths_and_f32_is_f64_rounded(cpu):
    job = example("fou", 90, 3001)
    stored = launch(cpu, **job).result
    del job["keep"]
    bare = launch(cpu, "--balance", "auto", ranks=2, **job).result
    assert bare["paths"].shape == (0, 91)
    for name in STATISTICS[:5]:
        np.testing.assert_array_equal(bare[name], stored[name])
    assert error(launch(cpu, **job, keep=9, precision="f32").result["paths"], stored["paths"][:9]) < 1e-5


def test_touching_a_barrier_is_reaching_it(device):
    job = example("fbm", 40, 5, precision="f32")
    paths = launch(device, **job).result["paths"]
    touched = np.array([paths.max(), paths.min()], float)
    job["barrier"] = [*touched, *(touched * (1 + 1e-6)), *np.linspace(-2, 2, 59), 0.0]
    result = launch(device, **job).result
    assert result["survival"][:4, -1].tolist() == [0.8, 0.8, 1, 1]
    assert not result["survival"][-1].any()
    np.testing.assert_array_equal(result["survival"], survival(paths, job["barrier"]))


@pytest.mark.gpu
def test_the_longest_paths(launcher):
    hurst, steps = 0.3, 2**24
    job = {"process": "fbm", "hurst": hurst, "steps": steps, "t_end": steps, "count": 3}
    result = launcher("gpu")(workload="paths", **job).result
    noise = np.diff(result["paths"])
    assert noise.shape == (3, steps)
    np.testing.assert_allclose(noise @ noise.T / steps, np.eye(3), atol=2e-3)
    np.testing.assert_allclose((noise[:, 1:] * noise[:, :-1]).mean(axis=1), 4**hurst / 2 - 1, atol=2e-3)
    assert_columns(result, result["paths"], 1e-10)
