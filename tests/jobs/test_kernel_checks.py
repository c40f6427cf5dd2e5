"""Every workload's GPU kernels under NVIDIA's compute-sanitizer."""

import shutil
import subprocess

import pytest
from harness import write
from interrupted import JOBS, POINTS, SOURCES

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="compute-sanitizer is not on PATH"),
    pytest.mark.parametrize("tool", ["memcheck", "racecheck"]),
]

BRIEF = {"steps": 2, "frame_every": 2}
NOISE = {"workload": "paths", "hurst": 0.7, "count": 7, "precision": "f32"}
FIELD = {"workload": "fft", "generate": "noise", "shape": [12, 10, 9]}
AGENTS = {"workload": "agents", "steps": 2}
CASES = {
    **{name: JOBS[name] | BRIEF for name in ("nbody", "hermite", "tree", "built-in", "model")},
    **{f"{name} in f32": JOBS[name] | BRIEF | {"precision": "f32"} for name in ("nbody", "hermite", "tree")},
    "wide tiles": {"workload": "nbody", "generate": "plummer", "count": 4100, "precision": "f32", "dt": 1e-3}
    | BRIEF,
    "grids": AGENTS | {"model": "sugarscape", "count": 100, "box": 20} | BRIEF,
    "links": AGENTS | {"model": "contagion", "count": 40, "edges": [[k, k * k % 40] for k in range(40)]},
    "mail": AGENTS | {"model": "wealth", "count": 300},
    "ensemble": AGENTS | {"model": "predator_prey", "count": 300, "box": 15, "replicates": 3},
    "raw kernel": JOBS["kernel"],
    "project": JOBS["project"],
    "spectrum": FIELD | {"operation": "spectrum"},
    "poisson": FIELD | {"operation": "poisson"},
    "smile": JOBS["paths"] | {"count": 300},
    **{f"fgn {steps}": NOISE | {"steps": steps} for steps in (100, 600, 1100, 2048, 9000)},
    **{
        f"fbm {steps}": NOISE | {"process": "fbm", "barrier": 1, "steps": steps}
        for steps in (700, 2500, 3000, 4096, 9000)
    },
    "fou in f64": NOISE | {"process": "fou", "steps": 4500, "precision": "f64"},
    "iterative fit": JOBS["rbf"],
    "fast fit": {
        "workload": "rbf",
        "generate": "franke",
        "count": 2100,
        "query_count": 300,
        "solver": "iterative",
    }
    | {"tolerance": 1e-2, "variogram": "fit", "kernel": "matern", "realisations": 1, "anisotropy": [2, 30]},
    "dense fit": JOBS["rbf"] | {"solver": "dense", "values": POINTS},
    "local fits": {name: JOBS["rbf"][name] for name in ("workload", "points", "values", "queries")}
    | {"neighbors": 20},
}


def checker(tool):
    """Libraries' kernels are left out, being slow to check and not ours. Probing calls may fail."""
    others = ("cublas", "cusolver", "cutlass", "gemm", "xmma", "getrf", "trsm", "trsv")
    skipped = [word for name in others for word in ("--kernel-name-exclude", f"kns={name}")]
    return [
        "compute-sanitizer",
        "--tool",
        tool,
        "--error-exitcode",
        "9",
        "--report-api-errors",
        "no",
        *skipped,
    ]


def assert_clean(code, report):
    assert code == 0, report
    assert "ERROR SUMMARY: 0 errors" in report or "0 hazards displayed (0 errors, 0 warnings)" in report, (
        report
    )


@pytest.mark.parametrize("name", CASES)
def test_a_job(launcher, tmp_path, tool, name):
    for file, source in SOURCES.items():
        (tmp_path / file).write_text(source)
    outcome = launcher("gpu")(write(tmp_path / "in.h5", **CASES[name]), "--allow-code", prefix=checker(tool))
    assert_clean(outcome.code, outcome.out + outcome.err)
    assert (tmp_path / "in.out/result.h5").exists()


def test_the_kernel_suite(launcher, tool):
    """Racecheck follows every byte of shared memory, and is too slow for 131,101 bodies."""
    run, left_out = launcher("gpu"), ["every_tiling*"] if tool == "racecheck" else []
    command = [*checker(tool), run.build / "tests/test_kernels", "module", run.build, *left_out]
    done = subprocess.run(command, **run.setting(), capture_output=True, text=True, check=False)
    assert_clean(done.returncode, done.stdout + done.stderr)
