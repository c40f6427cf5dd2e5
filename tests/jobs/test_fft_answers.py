"""Transforms against NumPy and known answers, on each way of splitting them."""

import zlib

import h5py
import numpy as np
import pytest
from fourier import OPERATIONS, assert_right, error, noise, random_job, solve
from harness import case, machines, memory, public, write

SIZES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 21, 31]
SPLITS = ["batch", "slabs", "pencils", "line"]


def seeded(*words):
    return np.random.default_rng(zlib.crc32(repr(words).encode()))


def sizes_from(random, choices, count):
    return [int(size) for size in random.choice(choices, count)]


def shape_for(random, split, ranks):
    """Sizes before, along and after the transformed axes, such that the job is split as named."""
    if split == "batch":
        sizes = sizes_from(random, SIZES[1:], random.integers(1, 4))
        return [[ranks + 1], [2, ranks], [3 * ranks - 1]][random.integers(3)], sizes, few(random)
    before = [[], [1], [ranks // 2]][random.integers(3)]
    if split == "slabs":
        return before, sizes_from(random, SIZES[1:], random.integers(2, 4)), few(random)
    if split == "pencils":
        return before, [2, *sizes_from(random, SIZES[6:], 2)], few(random)
    return before, sizes_from(random, [2 * 32771, 3**11, 1 << 17, 257 * 263, 70_000], 1), few(random)


def few(random):
    return [[], [], [], [3], [1], [2, 2]][random.integers(6)]


def each_operation_on_each_split():
    for turn, kind in enumerate(["cpu", "standin", "gpu", "nccl"]):
        for row, operation in enumerate(OPERATIONS):
            for column, split in enumerate(SPLITS):
                ranks = [2, 3, 4, 7, 3][(row + 2 * column + turn) % 5] + 2 * (split == "pencils")
                precision = ["f64", "f32"][(row + column + turn) % 2]
                marks = [pytest.mark.sanitize] if kind == "standin" and (row + column) % 3 == 0 else []
                yield case(kind, ranks, operation, split, precision, marks=marks)


@pytest.mark.parametrize(
    ("kind", "ranks", "operation", "split", "precision"), list(each_operation_on_each_split())
)
def test_each_operation_on_each_split(launcher, kind, ranks, operation, split, precision):
    random = seeded(kind, operation, split)
    job = random_job(random, operation, *shape_for(random, split, ranks), precision)
    result = solve(launcher(kind), ranks=ranks, **job).result
    assert (result["run@ranks"], result["run@comm"]) == (ranks, "nccl" if kind == "nccl" else "mpi")


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_random_shapes_on_one_rank(device, operation, dimensions):
    random = seeded(device.backend, operation, dimensions)
    sizes = sizes_from(random, [97, 128, 1009, 1155] if dimensions == 1 else SIZES, dimensions)
    precision = ["f64", "f32"][(OPERATIONS.index(operation) + dimensions) % 2]
    solve(device, **random_job(random, operation, few(random), sizes, few(random), precision))


@pytest.mark.parametrize(
    ("kind", "ranks", "operation", "shape", "options"),
    [
        case("cpu", 2, "forward", [1], {}),
        case("cpu", 3, "inverse", [211], {"norm": "ortho"}),
        case("cpu", 4, "real_forward", [2, 1, 9], {"norm": "forward"}),
        case("standin", 3, "real_forward", [6, 5, 1], {}),
        case("cpu", 2, "real_inverse", [5, 4, 1], {"length": 1}),
        case("standin", 3, "real_inverse", [1, 6, 4], {}),
        case("cpu", 3, "real_inverse", [7, 9], {"length": 6}),
        case("cpu", 3, "real_inverse", [2, 9, 4], {"length": 7}, marks=[pytest.mark.sanitize]),
        case("cpu", 2, "real_inverse", [4], {"length": 70_035}),
        case("cpu", 1, "real_inverse", [3, 4, 2, 3, 5], {"axes": [1, 3], "length": 9}),
        case(
            "standin", 4, "real_forward", [5, 1, 6, 2, 7], {"axes": [0, 2, 4]}, marks=[pytest.mark.sanitize]
        ),
        case("cpu", 3, "spectrum", [2, 5, 3, 6, 2, 4], {"axes": [1, 3, 5], "window": "hann"}),
        case("cpu", 2, "poisson", [9, 5, 8], {"axes": [0, 2]}),
        case("gpu", 2, "inverse", [16, 3, 32, 2], {"axes": [0, 2]}),
        case("cpu", 2, "poisson", [1, 1, 12], {}),
        case("cpu", 1, "spectrum", [3, 1, 1], {"axes": [1, 2]}),
        case("standin", 3, "forward", [6, 5, 131], {"axes": [0, 1]}),
        case("gpu", 1, "forward", [3, 1, 1], {"axes": [1, 2]}),
        case("gpu", 1, "real_inverse", [6, 4, 5], {}),
        case("gpu", 2, "real_forward", [6, 5, 1], {}),
        case("nccl", 3, "real_inverse", [7, 9], {"length": 6}),
    ],
)
def test_awkward_shapes(launcher, kind, ranks, operation, shape, options):
    """No field here is Hermitian, so real_inverse must drop what irfftn drops."""
    field = noise(shape, "c16" if "inverse" in operation else "f8")
    solve(launcher(kind), ranks=ranks, field=field, operation=operation, **options)


@machines(cpu=[1, 2, 3, 4, 7], gpu=[1, 4], nccl=[3, 7])
def test_no_plane_is_lost(launcher, kind, ranks):
    field = np.zeros((5, 7, 3))
    field[4, 6, 2] = 1
    i, j, k = np.indices(field.shape)
    got = solve(launcher(kind), ranks=ranks, field=field).result["transform"]
    assert abs(got - np.exp(-2j * np.pi * (4 * i / 5 + 6 * j / 7 + 2 * k / 3))).max() < 1e-13


@machines(cpu=[1, 3], gpu=[1], nccl=[2])
@pytest.mark.parametrize("shape", [(5, 1), (1, 5)], ids=str)
def test_one_to_five(launcher, kind, ranks, shape):
    got = solve(launcher(kind), ranks=ranks, field=np.arange(1.0, 6).reshape(shape)).result["transform"]
    half = np.array([-2.5 + 3.440955j, -2.5 + 0.812299j])
    np.testing.assert_allclose(got.ravel(), [15, *half, *half[::-1].conj()], rtol=0, atol=1e-6)


@machines(cpu=[1, 4], gpu=[1, 3], nccl=[2])
def test_the_imaginary_part_of_the_mean_is_dropped(launcher, kind, ranks):
    field = np.zeros(4097, np.complex64)
    field[0] = 8192 + 100j
    result = solve(launcher(kind), ranks=ranks, field=field, operation="real_inverse", length=8192).result
    np.testing.assert_allclose(result["transform"], np.ones(8192), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "ranks", "shape", "there", "back"),
    [
        case("cpu", 1, [1001], "real_forward", "real_inverse"),
        case("cpu", 3, [5, 6, 7], "real_forward", "real_inverse"),
        case("cpu", 2, [9, 10], "forward", "inverse"),
        case("gpu", 1, [1001], "real_forward", "real_inverse"),
        case("nccl", 3, [5, 6, 7], "real_forward", "real_inverse"),
    ],
)
def test_there_and_back_is_the_identity(launcher, kind, ranks, shape, there, back):
    run, field = launcher(kind), noise(shape)
    modes = solve(run, ranks=ranks, field=field, operation=there).folder / "result.h5"
    length = {"length": shape[-1]} if back == "real_inverse" else {}
    result = run(workload="fft", field=f"{modes}:transform", operation=back, **length, ranks=ranks).result
    assert error(result["transform"], field) < 1e-13


def test_sunspots(device):
    path = public("sunspots_yearly.csv")
    got = device(workload="fft", field=f"{path}:sunactivity").result["transform"]
    assert got.shape == (309,)
    assert abs(got[1:155]).argmax() + 1 == 28
    np.testing.assert_allclose(got[[0, 28]], [15373.4, -4391.78226526 - 1253.69178352j], rtol=0, atol=1e-8)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("operation", "shape", "axes"),
    [("poisson", [11, 6, 9], [0, 1, 2]), ("real_forward", [66_150], [0]), ("spectrum", [8, 5, 6], [1, 2])],
    ids=["slabs", "line", "batch"],
)
def test_gpu_and_cpu_ranks_work_together(auto, operation, shape, axes):
    outcome = solve(auto, "--balance", "even", ranks=3, field=noise(shape), operation=operation, axes=axes)
    assert outcome.result["run@backends"] == f"{auto.backend},cpu,cpu"


def test_shares_that_follow_speed(auto):
    solve(auto, "--threads", 2, ranks=3, field=noise([96, 80, 70], "c8"), operation="inverse")


@pytest.mark.parametrize(
    ("kind", "ranks", "operation", "shape", "axes"),
    [
        case("cpu", 1, "inverse", [1501, 250], [1]),
        case("standin", 2, "real_forward", [1009, 18, 21], [1, 2], marks=[pytest.mark.sanitize]),
        case("cpu", 3, "real_inverse", [50, 7001], [0]),
        case("standin", 1, "poisson", [2, 9, 10, 2003], [1, 2]),
        case("cpu", 2, "spectrum", [5, 24, 3001], [1]),
        case("gpu", 1, "inverse", [1501, 256], [1]),
        case("gpu", 1, "poisson", [2, 9, 10, 2003], [1, 2]),
        case("gpu", 2, "spectrum", [5, 24, 3001], [1]),
        case("nccl", 2, "real_forward", [1009, 18, 21], [1, 2]),
    ],
)
def test_a_batch_is_streamed_within_the_budget(launcher, kind, ranks, operation, shape, axes):
    field = noise(shape, "c16" if "inverse" in operation else "f8")
    assert field.nbytes > ranks * 2**20
    outcome = solve(
        launcher(kind), "--max-memory", "1M", ranks=ranks, field=field, operation=operation, axes=axes
    )
    assert max(memory(outcome)) <= 2**20


@machines(standin=[4], gpu=[4])
def test_more_ranks_make_a_larger_field_possible(launcher, kind, ranks):
    """The batch alone would give each rank whole transforms, and none of these fits."""
    run, job = launcher(kind), {"field": noise([3, 64, 64, 64], "c16"), "axes": [1, 2, 3]}
    solve(run, "--max-memory", "3900K", ranks=ranks, **job)
    run("in.h5", "--max-memory", "3900K").assert_error("rank 0 needs", "budget")


@machines(cpu=[3], nccl=[2])
def test_noise_is_normal_and_the_same_on_any_split(launcher, kind, ranks):
    run, job = launcher(kind), {"workload": "fft", "generate": "noise", "shape": "30,28,25"}
    result = run(**job, seed=5).result
    assert result["run@rate_unit"] == "points/s"
    field = np.fft.ifftn(result["transform"])
    parts = np.array([field.real.ravel(), field.imag.ravel(), np.roll(field.real, 1).ravel()])
    assert abs(parts.mean(1)).max() < 0.03
    assert abs(np.cov(parts) - np.eye(3)).max() < 0.04
    assert abs((parts**4).mean(1) - 3).max() < 0.3
    assert_right(run(**job, seed=5, operation="poisson", ranks=ranks).result, field, "poisson")
    result = run(**job, seed=5, operation="real_forward", axes=1, precision="f32", ranks=ranks).result
    assert_right(result, field.real, "real_forward", [1], precision="f32")
    assert error(run(**job, seed=6).result["transform"], np.fft.fftn(field)) > 1


def test_the_planned_memory_is_enough(device, tmp_path):
    field = noise([40, 33, 50])
    path = write(tmp_path / "in.h5", workload="fft", field=field, operation="poisson")
    planned = max(memory(device(path, "--check", ranks=2)))
    assert_right(device(path, "--max-memory", f"{1.02 * planned / 1024}K", ranks=2).result, field, "poisson")


def test_a_small_file_that_declares_a_vast_field(device, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.attrs.update(workload="fft", operation="spectrum")
        file.create_dataset("field", (2048, 1024, 1024), "f4", chunks=(16, 64, 64))
    device("in.h5", "--max-memory", "512M", ranks=2).assert_error("rank 0 needs", "GiB", "budget", "512 MiB")
    assert [path.name for path in tmp_path.iterdir()] == ["in.h5"]


@pytest.mark.parametrize(
    ("operation", "shape", "ranks"),
    [("real_forward", "2048,1024,1024", 4), ("poisson", "1024,1024,1024", 7), ("forward", "256,256,256", 16)],
)
def test_memory_falls_with_the_ranks(cpu, operation, shape, ranks):
    job = (
        "--check",
        "--max-memory",
        "100G",
        "workload=fft",
        "generate=noise",
        f"operation={operation}",
        f"shape={shape}",
    )
    (alone,), together = memory(cpu(*job)), memory(cpu(*job, ranks=ranks))
    modes = np.prod([int(size) for size in shape.split(",")]) * (8 if "real" in operation else 16)
    assert modes <= 1.005 * alone <= 1.2 * modes
    assert len(together) == ranks
    assert alone / ranks <= 1.1 * max(together) <= 1.1 * 1.3 * alone / ranks
