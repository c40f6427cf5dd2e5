"""Raw kernels over plain columns."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from harness import assert_same_bits, write

NAMES = ["x", "y", "vx", "vy", "age"]
CUDA = """\
__global__ void drift(real *x, real *y, real *vx, real *vy, real *age, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    x[i] += vx[i];
    y[i] += vy[i];
    vy[i] -= 1;
    age[i] += 1;
}
"""
C = """\
#include <stddef.h>
#include <stdint.h>
void drift(real **columns, size_t n, int64_t first) {
    (void)first;
    for (size_t i = 0; i < n; ++i) {
        columns[0][i] += columns[2][i];
        columns[1][i] += columns[3][i];
        columns[3][i] -= 1;
        columns[4][i] += 1;
    }
}
"""
N = 100_003


def columns(folder, dtype, **contents):
    """An input of whole numbers, and what five steps make of it."""
    (folder / "drift.cu").write_text(CUDA)
    (folder / "drift.c").write_text(C)
    x, y, vx, vy, age = values = np.random.default_rng(1).integers(-999, 999, (5, N)).astype(dtype)
    setting = {"workload": "agents", "entry": "drift", "columns": ",".join(NAMES), "steps": 5}
    path = write(folder / "in.h5", **setting | contents, **dict(zip(NAMES, values, strict=True)))
    return path, dict(zip(NAMES, [x + 5 * vx, y + 5 * vy - 10, vx, vy - 5, age + 5], strict=True))


def assert_columns(result, expected):
    assert_same_bits({name: result[name] for name in expected}, expected)


@pytest.mark.parametrize(("dtype", "ranks", "options"), [("f4", 1, []), ("f8", 3, ["--threads", 2])])
def test_columns_step_on_any_device(run, tmp_path, dtype, ranks, options):
    path, expected = columns(tmp_path, dtype)
    result = run(path, *options, kernel="drift.cu", cpu_kernel="drift.c", block_size=96, ranks=ranks).result
    assert_columns(result, expected)
    assert (result["@kernel_source"], result["@cpu_kernel_source"]) == (CUDA, C)
    assert (result["@step"], result["run@rate_unit"]) == (5, "agent-steps/s")


@pytest.mark.parametrize("kind", ["standin", pytest.param("gpu", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("dtype", "ranks"), [("f4", 1), ("f8", 4)])
def test_columns_beyond_the_budget_stream(launcher, tmp_path, kind, dtype, ranks):
    path, expected = columns(tmp_path, dtype)
    files = {"kernel": "drift.cu", "cpu_kernel": "drift.c"}
    assert_columns(launcher(kind)(path, "--max-memory", "600K", **files, ranks=ranks).result, expected)


@pytest.mark.gpu
@pytest.mark.parametrize("options", [[], ["--max-memory", "600K"]], ids=["resident", "streamed"])
def test_ptx(launcher, tmp_path, options):
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin") or pytest.skip("no nvcc")
    path, expected = columns(tmp_path, "f4")
    subprocess.run([nvcc, "-ptx", "-Dreal=float", "drift.cu"], cwd=tmp_path, check=True)
    assert_columns(launcher("gpu")(path, *options, kernel="drift.ptx", ranks=2).result, expected)


@pytest.mark.gpu
def test_cpu_ranks_get_no_share_without_a_cpu_kernel(launcher, tmp_path):
    path, expected = columns(tmp_path, "f4")
    result = launcher("auto-gpu")(path, "--balance", "even", kernel="drift.cu", ranks=2).result
    assert_columns(result, expected)
    assert result["run@backends"] == "cuda,cpu"


def test_gpu_and_cpu_ranks_share_the_columns(auto, tmp_path):
    path, expected = columns(tmp_path, "f8")
    outcome = auto(path, "--balance", "even", kernel="drift.cu", cpu_kernel="drift.c", ranks=2)
    assert_columns(outcome.result, expected)
    assert outcome.err.count("share 50%") == 2


def test_chunks_are_disjoint_and_know_their_first_row(cpu, tmp_path):
    (tmp_path / "rows.c").write_text(
        "void rows(real **columns, size_t n, int64_t first) {\n"
        "    for (size_t i = 0; i < n; ++i) columns[39][i] += columns[0][i] + (real)(first + i);\n"
        "}\n"
    )
    arrays = {f"c{k}": np.full(9001, k + 1, "f4") for k in range(40)}
    path = write(tmp_path / "in.h5", workload="agents", entry="rows", columns=",".join(arrays), **arrays)
    result = cpu(path, "--threads", 3, cpu_kernel="rows.c", precision="f64", steps=1, ranks=2).result
    assert_columns(result, {"c39": 41.0 + np.arange(9001), "c7": np.full(9001, 8.0)})


def test_going_on_needs_permission_and_no_files(cpu, tmp_path):
    path, expected = columns(tmp_path, "f4", cpu_kernel="drift.c")
    cpu(path).assert_error("--allow-code")
    snapshot = cpu(path, "--allow-code", snapshot_every=2).folder / "snapshot_0001.h5"
    (tmp_path / "drift.c").unlink()
    cpu(snapshot).assert_error("--allow-code")
    rest = cpu(snapshot, "--allow-code", ranks=2)
    assert not rest.lines("warning")
    assert_columns(rest.result, expected)


def test_mistakes_in_a_kernel_are_named(device, tmp_path):
    path, _ = columns(tmp_path, "f4")
    files = {"kernel": "drift.cu", "cpu_kernel": "drift.c"}
    device(path, **files, entry="drfit").assert_error("drfit")
    (tmp_path / "drift.cu").write_text(CUDA.replace("-= 1", "-= gravity"))
    (tmp_path / "drift.c").write_text(C.replace("-= 1", "-= gravity"))
    outcome = device(path, **files, ranks=2)
    outcome.assert_error()
    place = r"drift\.c:8" if device.backend == "cpu" else r"drift\.cu:6"
    assert len(re.findall(rf"{place}\b.*gravity", outcome.err)) == 1


def test_bad_jobs_write_nothing(cpu, tmp_path):
    path, _ = columns(tmp_path, "f4", short=np.ones(4))
    cpu(path, kernel="drift.cu").assert_error("cpu_kernel")
    cpu(path, cpu_kernel="drift.c", columns="x,y,vx,vy,agee").assert_error("agee")
    cpu(path, cpu_kernel="drift.c", columns="x,y,vx,vy,short").assert_error("short")
    cpu(path, cpu_kernel="drift.c", model="walk").assert_error("model")
    assert not list(tmp_path.glob("*.out"))
