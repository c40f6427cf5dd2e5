"""Missing values, and the numbers that mark them."""

import numpy as np
import pytest
from harness import public, saved, write
from scipy.interpolate import RBFInterpolator

STATIONS = np.random.default_rng(0).random((12, 3)) * [100, 100, 1500]
JOB = {"workload": "rbf", "points": "t.csv:x,y", "values": "t.csv:v", "queries": "50,50"}


def survey(folder, mark):
    rows = [",".join(map(str, row)) for row in STATIONS]
    (folder / "t.csv").write_text("\n".join(["x,y,v", f"1,2,{mark}", *rows, f"{mark},3,4"]))


def assert_left_out(outcome):
    assert "left out 2 rows of 14" in outcome.lines("warning")[0]
    expected = RBFInterpolator(STATIONS[:, :2], STATIONS[:, 2])([[50, 50]])
    np.testing.assert_allclose(outcome.result["estimate"], expected, rtol=1e-9)


@pytest.mark.parametrize("mark", ["", "NA", "NaN", "#N/A"])
def test_rbf_leaves_gaps_out(cpu, tmp_path, mark):
    survey(tmp_path, mark)
    assert_left_out(cpu(**JOB, ranks=2))
    saved(cpu, **JOB)
    assert_left_out(cpu("saved.h5"))
    cpu(**JOB | {"queries": "t.csv:x,y"}).assert_error("line 15")


@pytest.mark.parametrize("mark", ["-999", "-999.9999", "-9999", "-9999999", "1e31", "-3.40282e38"])
def test_a_usual_marker_must_be_declared(cpu, tmp_path, mark):
    survey(tmp_path, mark)
    cpu(**JOB).assert_error("ambiguous", f"missing={mark.replace('e', 'e+')} ", "missing=none")
    assert_left_out(cpu(**JOB, missing=mark))
    assert saved(cpu, **JOB, missing="none")["values"][0] == float(mark)


def test_infinity_is_no_gap(cpu, tmp_path):
    survey(tmp_path, "-inf")
    cpu(**JOB).assert_error("no finite number")


@pytest.mark.parametrize("kind", ["f4", "f8"])
def test_elsewhere_a_gap_is_an_error(cpu, tmp_path, kind):
    field = np.sin(np.arange(5000.0)).astype(kind)
    field[4321] = -999.9999
    job = write(tmp_path / "in.h5", workload="fft", field=field)
    cpu(job, ranks=2).assert_error("[4321]", "missing=-999.9999 ")
    cpu(job, missing=-999.9999).assert_error("gap at [4321]")
    assert cpu(write(job, workload="fft", field=np.arange(-2000, 2000, dtype=kind))).code == 0


def test_a_star_of_1e30_kg_is_no_marker(cpu, tmp_path):
    (tmp_path / "t.txt").write_text("1e30 0 0 0 0 0 0\n6e24 1e11 0 0 0 3e4 0\n")
    assert cpu(workload="nbody", bodies="t.txt", G=6.7e-11).code == 0


def test_organic_matter_by_the_meuse(cpu):
    path = public("meuse.txt")
    result = cpu(workload="rbf", points=f"{path}:x,y", values=f"{path}:om", queries="179500,331000").result
    assert len(result["values"]) == 153
    assert result["estimate"][0] == pytest.approx(7.27066, abs=5e-6)
