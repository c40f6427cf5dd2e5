"""Bad input gets exit 2 and one message, and nothing is written."""

import h5py
import numpy as np
import pytest
from gravity import cloud
from harness import write


def spoiled(name, row, value):
    array = np.array(cloud(90).get(name, np.arange(90.0)))
    array[row] = value
    return {name: array}


BAD_FILES = {
    "shape": ({"position": np.zeros((90, 2))}, ["position", "[90,2]", "[n,3]"]),
    "planar": (
        {"position": np.eye(3, 2), "velocity": np.eye(3, 2), "mass": 1},
        ["position", "[3,2]", "[n,3]"],
    ),
    "lengths": ({"mass": np.ones(89)}, ["mass", "89 rows", "position", "90"]),
    "nan": (spoiled("velocity", 88, np.nan), ["velocity", "NaN", "row 88"]),
    "infinity": (spoiled("position", 45, np.inf), ["position", "inf", "row 45"]),
    "negative": (spoiled("mass", 89, -1), ["mass", "-1", "row 89", "0 or more"]),
    "fraction": (spoiled("id", 61, 2.7), ["id", "2.7", "row 61", "whole"]),
    "huge id": ({"id": np.full(90, 2**63, np.uint64)}, ["id", "row 0", "2^63"]),
    "misspelt": ({"softning": 0.1}, ["softning", "did you mean softening?"]),
    "misspelt dataset": ({"Stpes": [3]}, ["Stpes", "steps"]),
    "kind": ({"steps": 2.7}, ["steps=2.7", "whole"]),
    "twice": ({"dt": 1.0, "DT": 2.0}, ["twice"]),
    "text": ({"mass": [b"a"] * 90}, ["mass", "numbers"]),
    "workload": ({"workload": "nbdy"}, ["nbdy", "nbody"]),
    "empty": ({"position": np.zeros((0, 3))}, ["position", "no rows"]),
    "dangling": ({"velocity": h5py.SoftLink("/nowhere")}, ["velocity", "link"]),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_bad_contents(cpu, tmp_path, case):
    changes, words = BAD_FILES[case]
    path = write(tmp_path / "bad.h5", **cloud(90) | changes)
    cpu(path, ranks=3).assert_error("bad.h5", *words)
    assert [entry.name for entry in tmp_path.iterdir()] == ["bad.h5"]


@pytest.mark.sanitize
def test_a_fault_that_one_rank_sees(run, tmp_path):
    path = write(tmp_path / "bad.h5", **cloud(90) | spoiled("velocity", 88, np.nan))
    run(path, ranks=4).assert_error("bad.h5", "velocity", "row 88")
    run(path, "--check", ranks=2).assert_error("bad.h5", "velocity", "row 88")


@pytest.mark.sanitize
@pytest.mark.leaks
def test_bad_files(cpu, tmp_path):
    cpu("absent.h5", ranks=2).assert_error("absent.h5", "No such file")
    (tmp_path / "text.h5").write_text("dt = 1\n")
    cpu("text.h5", ranks=2).assert_error("text.h5", "not an HDF5 file")
    whole = write(tmp_path / "cut.h5", **cloud(900)).read_bytes()
    (tmp_path / "cut.h5").write_bytes(whole[: len(whole) // 2])
    cpu("cut.h5", ranks=2).assert_error("cut.h5", "cut short")


def test_likely_slips_get_their_remedy(cpu, tmp_path):
    cpu("paths", "steps=8").assert_error("workload=paths")
    (tmp_path / "stars.csv").write_text("x,y,z\n1,2,3\n")
    cpu("stars.csv").assert_error("points=stars.csv:x,y,z")
    path = write(tmp_path / "data.h5", cloud=np.eye(3), colour=np.ones(3))
    cpu(path, workload="project").assert_error("no points (it has cloud, colour)")


BAD_ARGUMENTS = [
    (["steps=5"], ["dt"]),
    (["dt=0"], ["dt=0", "above 0"]),
    (["dt=nan"], ["dt=nan", "finite"]),
    (["dt=0.1", "t_end=-1"], ["t_end=-1", "before"]),
    (["dt=0.1", "t_end=1", "steps=3"], ["disagree"]),
    (["step=5", "steps=3"], ["steps=3", "step=5"]),
    (["precision=f16"], ["f64|f32"]),
    (["generate=plummer", "count=5"], ["generate", "position"]),
    (["mass=in.h5:/nothing"], ["in.h5", "/nothing"]),
    (["mass=other.h5:/mass"], ["mass", "other.h5", "No such file"]),
    (["--bakend", "cpu"], ["--bakend", "--backend"]),
    (["--threads", "0"], ["--threads"]),
    (["--comm", "nccl"], ["nccl", "no GPU"]),
    (["--max-memory", "20K"], ["needs", "20 KiB"]),
    (["-o"], ["-o", "value"]),
    (["-o", "in.h5/below"], ["in.h5/below", "Not a directory"]),
    (["-o", "/proc/self/results"], ["/proc/self/results"]),
    (["--check", "--save-input", "new.h5"], ["--check", "--save-input"]),
    (["second.h5"], ["in.h5", "second.h5"]),
]


@pytest.mark.parametrize(
    ("arguments", "words"), BAD_ARGUMENTS, ids=[" ".join(row[0]) for row in BAD_ARGUMENTS]
)
def test_bad_arguments(cpu, tmp_path, arguments, words):
    write(tmp_path / "in.h5", **cloud(20))
    cpu("in.h5", *arguments, ranks=2).assert_error(*words)
    assert [entry.name for entry in tmp_path.iterdir()] == ["in.h5"]


def test_a_missing_array_points_at_its_misspelling(cpu, tmp_path):
    path = write(tmp_path / "in.h5", workload="nbody", positions=np.eye(3), mass=1)
    outcome = cpu(path)
    outcome.assert_error("in.h5", "no position", "positions")
    assert not outcome.lines("warning")


def test_a_newer_format_is_refused(cpu, tmp_path):
    with h5py.File(write(tmp_path / "in.h5", **cloud(5)), "a") as file:
        file.create_group("run").attrs["format_version"] = 99
    cpu("in.h5").assert_error("format 99")


@pytest.mark.parametrize("name", ["velocities", "Velocitys", "vel"])
def test_a_misspelt_array_does_not_give_way_to_a_default(cpu, tmp_path, name):
    bodies = {"position": np.eye(3)[:2], "mass": [1, 1], name: np.ones((2, 3))}
    cpu(write(tmp_path / "job.h5", workload="nbody", **bodies)).assert_error(name, "velocity=")
    cpu(write(tmp_path / "data.h5", **bodies), workload="nbody").assert_error(name, "velocity=")
    assert cpu("data.h5", workload="nbody", velocity=f"data.h5:/{name}").result["velocity"].all()
