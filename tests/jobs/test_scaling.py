"""job_scripts/scaling.py and its cost models."""

import csv
import os
import runpy
import subprocess
import sys

import pytest
from harness import ENVIRONMENT, ROOT

SCRIPTS = ROOT / "job_scripts"
COSTS = runpy.run_path(SCRIPTS / "cost_model.py")


@pytest.fixture
def scaling(cpu, tmp_path):
    def run(*arguments):
        launcher = "mpirun --oversubscribe --bind-to none -np {ranks}"
        command = [sys.executable, "-B", SCRIPTS / "scaling.py", "--build", cpu.build, "--launcher", launcher]
        environment = {**os.environ, **ENVIRONMENT, "OMPI_MCA_orte_tmpdir_base": str(tmp_path)}
        return subprocess.run(
            [*command, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=240
        )

    return run


def test_a_sweep_gives_a_csv_a_table_and_a_plot(scaling, tmp_path):
    done = scaling("nbody", "--scale", str(2**-14), "--copies", "-o", "a sweep")
    assert done.returncode == 0, done.stderr
    folder = tmp_path / "a sweep"
    assert sorted(os.listdir(folder)) == ["scaling.csv", "scaling.md", "scaling.png"]
    assert done.stdout == (folder / "scaling.md").read_text()
    assert "Modelled, not measured" in done.stdout
    with (folder / "scaling.csv").open() as file:
        rows = {(row["sweep"], int(row["ranks"])): row for row in csv.DictReader(file)}
    sizes = {(sweep, ranks): 256 for sweep in ("strong", "weak", "copies") for ranks in (1, 2)}
    assert {case: int(row["size"]) for case, row in rows.items()} == sizes | {("weak", 2): 362}
    rates = {case: float(row["rate"]) for case, row in rows.items()}
    for (sweep, ranks), row in rows.items():
        assert float(row["efficiency"]) == pytest.approx(rates[sweep, ranks] / ranks / rates["strong", 1])
        assert float(row["of_copies"]) == pytest.approx(rates[sweep, ranks] / rates["copies", ranks])
        assert sum(float(row[phase]) for phase in ("compute", "exchange", "files")) == pytest.approx(1)
        assert (float(row["exchange"]) > 0) == (ranks == 2 and sweep != "copies")


def test_every_workload_can_be_swept(scaling, tmp_path):
    done = scaling(*COSTS["MODELS"], "--scale", str(2**-10), "--ranks", "2", "--sweeps", "weak")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "scaling.out/scaling.csv").open() as file:
        swept = [row["workload"] for row in csv.DictReader(file) if float(row["rate"]) > 0]
    assert swept == list(COSTS["MODELS"])


@pytest.mark.parametrize(("option", "code"), [("--ranks=0,2", 2), ("--launcher=false", 1)])
def test_a_sweep_that_cannot_run_says_so(scaling, option, code):
    done = scaling("paths", option)
    assert done.returncode == code
    assert done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("model", COSTS["MODELS"].values(), ids=COSTS["MODELS"])
def test_a_model_gives_one_rank_its_rate_and_more_ranks_no_more_each(model):
    def predict(ranks):
        return model.predict(model.gpu_size, ranks, 1e9, COSTS["GPU_NETWORK"])

    assert predict(1) == pytest.approx((1e9, 0))
    assert all(1e9 < predict(ranks)[0] <= 1.000001e9 * ranks for ranks in COSTS["CARRIED_TO"])
