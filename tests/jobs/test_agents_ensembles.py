"""Replicates and sweeps: each run has the bits of the same job alone."""

import csv

import numpy as np
import pytest
from agents import job
from harness import assert_same_bits, plot
from interrupted import ALWAYS, AT_ONCE, RESUME, STOPPED, assert_same_folder
from test_agents_bits import BUSY
from test_agents_populations import CHAIRS, KINDS, TOTALS

SIR = ["workload=agents", "model=sir", "box=12", "steps=25", "series_every=10"]
# It outgrows the room that it has in a shared launch.
RABBITS = """
    #define DIM 0
    #define PHASES(X) X(breed, 0)
    #include <simgpu/agent.h>
    INIT {}
    PHASE(breed) { if (uniform() < 0.8) spawn(*me); }
"""


def assert_run_is(ensemble, run, alone):
    """Rows after a stop repeat the last."""
    for name, values in alone.items():
        if name.startswith("series/"):
            rows = np.minimum(np.arange(ensemble[name].shape[1]), len(values) - 1)
            assert ensemble[name][run].tobytes() == values[rows].tobytes(), name


def test_a_sweep_and_replicates_multiply(run, tmp_path):
    (tmp_path / "sweep.csv").write_text("risk,count,radius\n0.1,300,1\n0.5,200,0.7\n0.9,250,0\n")
    outcome = run(*SIR, sweep="sweep.csv", replicates=3, seed=5, ranks=2)
    result = outcome.result
    assert result["series/ill"].shape == result["series/step"].shape == (9, 4)
    assert result["runs/seed"].tolist() == [5, 6, 7] * 3
    assert result["runs/count"].tolist() == [300] * 3 + [200] * 3 + [250] * 3
    for number, settings in ((2, "risk=0.1 count=300 seed=7"), (4, "risk=0.5 count=200 radius=0.7 seed=6")):
        assert_run_is(result, number, run(*SIR, *settings.split()).result)
    rows = list(csv.DictReader((outcome.folder / "runs.csv").read_text().splitlines()))
    assert list(rows[0]) == [
        "run",
        "seed",
        "risk",
        "first_count",
        "radius",
        "step",
        "count",
        "susceptible",
        "ill",
        "recovered",
    ]
    assert [float(row["ill"]) for row in rows] == result["series/ill"][:, -1].tolist()
    assert [float(row["risk"]) for row in rows] == result["runs/risk"].tolist()


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (BUSY, {"count": 700, "box": [25, 20], "wind": [0.1, -0.7, 0.3], "steps": 12}),
        (BUSY, {"count": 700, "box": [25, 20], "wind": [0.1, -0.7, 0.3], "steps": 12, "precision": "f32"}),
        (KINDS, {"kind": np.arange(90) % 2, "box": [9, 1], "boundary": "periodic,open", "steps": 5}),
        (TOTALS, {"x": [5.0, -1.0], "steps": 30, "series_every": 4}),
        (CHAIRS, {"count": 40, "steps": 3}),
        (RABBITS, {"count": 100, "steps": 7}),
        ("wolf_sheep", {"count_sheep": 100, "count_wolf": 20, "box": 20, "steps": 9}),
        ("wealth", {"count": 100, "steps": 9}),
    ],
    ids=["busy", "f32", "kinds", "stop", "repeat", "growth", "grid", "mail"],
)
def test_each_run_has_the_bits_of_the_job_alone(device, tmp_path, model, given):
    arguments = job(tmp_path, model, **given)
    if model.isidentifier():
        arguments = (arguments[0], f"model={model}")
    assert_run_is(device(*arguments, replicates=3, seed=1).result, 2, device(*arguments, seed=3).result)


def test_finished_runs_survive_a_stop(cpu, launcher):
    arguments = [
        "workload=agents",
        "model=wealth",
        "count=20",
        "steps=2000",
        "series_every=500",
        "replicates=24",
    ]
    assert cpu(*arguments, *RESUME, *AT_ONCE, ranks=2).code == STOPPED
    rest = launcher("standin")(*arguments, *RESUME, ranks=3)
    assert "10 of 24 runs are done" in rest.err
    assert_same_folder(rest.folder, cpu(*arguments).folder)


def test_a_saved_ensemble_is_the_same_and_can_be_drawn(cpu, tmp_path):
    (tmp_path / "sweep.csv").write_bytes(b"\xef\xbb\xbfrisk;seed\r\n0.1;10\r\n0.5;20\r\n")
    arguments = [*SIR, "count=50", "sweep=sweep.csv", "replicates=4"]
    whole = cpu(*arguments)
    assert whole.result["runs/seed"].tolist() == [10, 11, 12, 13, 20, 21, 22, 23]
    assert cpu(*arguments, "--save-input", "saved.h5").code == 0
    assert_same_bits(cpu("saved.h5").result, whole.result)
    plot(whole.folder, check=True)
    assert (whole.folder / "series.png").exists()


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("risc\n1\n", ["column risc", "such as risk"]),
        ("1 2\n3 4\n", ["no header"]),
        ("first_ill\n1\n2.5\n", ["row 1", "first_ill"]),
        ("radius\n1\n7\n", ["run 1 (seed=0 radius=7)", "half the periodic box"]),
        ("risk\n1\n2\n", ["run 1 (seed=0 risk=2)", "chances"]),
        ("box\n9\n", ["by itself"]),
    ],
)
def test_what_a_sweep_refuses(cpu, tmp_path, table, words):
    (tmp_path / "sweep.csv").write_text(table)
    cpu(*SIR, count=20, sweep="sweep.csv").assert_error(*words)


def test_a_sweep_of_pandas_replaces_an_earlier_one(cpu, tmp_path):
    """Its first column labels the rows."""
    (tmp_path / "sweep.csv").write_text(",risk,recovery\n0,0.1,0.2\n1,0.3,0.2\n")
    assert cpu(*SIR, "count=20", "replicates=3", "-o", "out").code == 0
    result = cpu(*SIR, "count=20", "sweep=sweep.csv", "-o", "out", "--overwrite").result
    assert list(result["runs/risk"]) == [0.1, 0.3]
    assert len((tmp_path / "out/runs.csv").read_text().splitlines()) == 3


def test_a_setting_that_the_model_refuses_costs_no_run(cpu, tmp_path):
    """The first row would never end."""
    (tmp_path / "sweep.csv").write_text("risk\n0.1\n2\n")
    outcome = cpu(*SIR, "count=20", "steps=1e12", "series_every=0", "sweep=sweep.csv")
    outcome.assert_error("run 1", "risk=2")


def test_a_corrected_sweep_resumes(cpu, tmp_path):
    """A batch is 5 runs, so the second row is begun at the first stop, and the third at the second."""
    arguments = ["workload=agents", "model=wealth", "box=5", "steps=2000", "series_every=500", "replicates=4"]
    arguments += ["sweep=sweep.csv"]

    def sweep(*counts):
        (tmp_path / "sweep.csv").write_text("\n".join(map(str, ["count", *counts])))
        return arguments

    assert cpu(*sweep(20, 21, 22, 23), *RESUME, *AT_ONCE).code == STOPPED
    cpu(*sweep(20, 21, 22), *RESUME).assert_error("different job", "4 rows")
    assert "4 of 16 runs are done" in cpu(*sweep(20, 9, 22, 23), *RESUME, *AT_ONCE).err
    cpu(*sweep(20, 21, 22, 23), *RESUME).assert_error("different job", "from row 2 on")
    rest = cpu(*sweep(20, 9, 22, 7), *RESUME, ranks=2)
    assert "9 of 16 runs are done" in rest.err
    assert_same_folder(rest.folder, cpu(*arguments).folder)
    cpu(*sweep(20, 9, 22, 8), *RESUME).assert_error("result.h5", "sweep has other contents")


def test_the_row_of_a_failed_run_can_be_corrected(cpu, tmp_path):
    model = """
        #define DIM 0
        #define PARAMS(P) P(int, last, 0, "")
        #define PHASES(X) X(live, 0)
        #include <simgpu/agent.h>
        INIT {}
        PHASE(live) { REQUIRE(step < param.last, "too late"); }
    """
    arguments = [*job(tmp_path, model, count=40_000, steps=700, series_every=0), "sweep=sweep.csv", *RESUME]
    (tmp_path / "sweep.csv").write_text("last\n800\n900\n5\n")
    cpu(*arguments, *ALWAYS).assert_error("run 2", "too late", code=1)
    (tmp_path / "sweep.csv").write_text("last\n800\n900\n1000\n")
    rest = cpu(*arguments)
    assert "2 of 3 runs are done" in rest.err
    assert rest.result["runs/last"].tolist() == [800, 900, 1000]
