"""Inputs, options and outputs, as users meet them."""

import csv
import fcntl
import os
import re
import shutil
import struct
import subprocess
import termios
from contextlib import suppress

import h5py
import numpy as np
import pytest
from gravity import cloud
from harness import ROOT, assert_same_bits, read, write


@pytest.fixture
def job(tmp_path):
    return write(tmp_path / "job.h5", **cloud(50), softening=0.1, dt=0.01, steps=25)


@pytest.mark.sanitize
@pytest.mark.leaks
def test_what_a_run_leaves(cpu, job):
    outcome = cpu(job, snapshot_every=12, title="Fifty, <é>", ranks=2)
    result = outcome.result
    assert outcome.out == "job.out\n"
    names = {"result.h5", "series.csv", "snapshots.xdmf", *(f"snapshot_000{k}.h5" for k in range(3))}
    assert {path.name for path in outcome.folder.iterdir()} == names
    assert read(outcome.folder / "snapshot_0002.h5")["@step"] == 24
    expected = {"@workload": "nbody", "@precision": "f64", "@step": 25, "@time": 0.25, "@title": "Fifty, <é>"}
    expected |= {"run@format_version": 2, "run@ranks": 2, "run@rate_unit": "interactions/s"}
    assert {name: result[name] for name in expected} == expected
    stepping = result["run@seconds_compute"] + result["run@seconds_comm"]
    assert 0 < stepping + result["run@seconds_io"] < result["run@seconds_total"]
    assert 0.5 <= result["run@rate"] * stepping / (25 * 50**2) <= 1 + 1e-9
    assert list(result["id"]) == list(range(50))
    assert list(result["series/step"]) == [0, 10, 20, 25]
    with (outcome.folder / "series.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["energy"]) for row in rows] == list(result["series/energy"])
    assert [float(row["momentum_z"]) for row in rows] == list(result["series/momentum"][:, 2])
    assert re.search(r"compute.*\n.*exchange.*\n.*files.*\nDone in", outcome.err)


def test_a_generated_result_is_a_whole_input(cpu):
    first = cpu(workload="NBody", Generate="Plummer", count="1e2", seed=3, softening=0.1, dt=0.01, t_end=0.1)
    assert first.out == "nbody.out\n"
    assert not {"@generate", "@count", "@t_end"} & set(first.result)
    second = cpu(first.folder / "result.h5", t_end=0.3)
    assert (second.result["@step"], second.lines("warning")) == (30, [])
    halved = cpu(second.folder / "result.h5", dt=0.005, steps=50).result
    assert halved["@time"] == pytest.approx(0.4, abs=1e-15)


def test_the_command_line_replaces_both_ends_of_the_file(cpu, job):
    assert cpu(job, t_end=0.03).result["@steps"] == 3
    assert cpu(write(job, **cloud(5), dt=0.01, t_end=1.0), steps=2).result["@steps"] == 2


def test_arrays_from_elsewhere(cpu, job, tmp_path):
    expected, arrays = cpu(job).result, cloud(50)
    (tmp_path / "a: b").mkdir()
    write(tmp_path / "a: b" / "data:1.h5", **{"in/x": arrays["position"], "velocity": arrays["velocity"]})
    references = {"position": "data:1.h5:/in/x", "velocity": "data:1.h5"}
    path = write(
        tmp_path / "a: b" / "job.h5", **arrays | references, Softening=[0.1], dt=0.01, steps=25.0, _mine=1
    )
    outcome = cpu(path, ranks=2)
    assert not outcome.lines("warning")
    assert_same_bits(outcome.result, expected)


def test_a_file_with_no_workload_is_plain_data(cpu, tmp_path):
    path = write(tmp_path / "data.h5", position=np.eye(3), softening=5.0, author="x", other=np.ones(9))
    cpu(path).assert_error("workload")
    outcome = cpu(path, workload="nbody", mass="1,2,3")
    assert (outcome.result["@softening"], list(outcome.result["mass"])) == (0, [1, 2, 3])
    assert not outcome.lines("warning")


def test_what_is_ignored_gets_a_warning(cpu, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(4), velocty=np.ones((4, 3)))
    unused, ignored = cpu(path, "-q", count=7, ranks=2).lines("warning")
    assert "velocty" in unused
    assert "did you mean velocity?" in unused
    assert "count is ignored; it is used only with generate" in ignored


def test_output_folders_are_never_overwritten_unasked(cpu, job, tmp_path):
    assert [cpu(job).out for _ in range(2)] == ["job.out\n", "job.out.2\n"]
    folder = cpu(job, "-o", "deep/er", snapshot_every=5).folder
    (folder / "snapshot_notes.h5").write_text("mine")
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    cpu(job, "-o", folder, ranks=2).assert_error("result.h5", "--overwrite")
    cpu(folder / "result.h5", "-o", folder, "--overwrite").assert_error("result.h5", "input")
    cpu(job, "-o", folder, "--overwrite", mass=f"{folder}/snapshot_0001.h5").assert_error("snapshot_0001.h5")
    cpu(job, "-o", folder, "--overwrite", velocity=f"{job}:mass").assert_error("velocity")
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert cpu(job, "-o", folder, "--overwrite", steps=1).result["@step"] == 1
    assert {path.name for path in folder.iterdir()} == {"result.h5", "series.csv", "snapshot_notes.h5"}


def test_awkward_output_paths(cpu, job):
    folder = "ufs:a b/" + "é" * 100 + "/" + "x" * 200
    assert cpu(job, "-o", folder, ranks=2).result["@step"] == 25


@pytest.mark.sanitize
def test_a_saved_input_stands_alone(cpu, job, tmp_path):
    other = write(tmp_path / "other.h5", m=np.linspace(1, 2, 50) / 100)
    for arguments in (
        [job, "mass=other.h5:m"],
        ["workload=nbody", "generate=collision", "count=99", "dt=0.01", "t_end=0.02"],
    ):
        expected = cpu(*arguments).result
        assert cpu(*arguments, "--save-input", "saved.h5", "--overwrite", ranks=3).code == 0
        other.unlink(missing_ok=True)
        outcome = cpu("saved.h5")
        assert_same_bits(outcome.result, expected)
    cpu(job, "--save-input", "saved.h5").assert_error("saved.h5", "--overwrite")


def test_check_prints_the_plan_and_writes_nothing(cpu, job, tmp_path):
    outcome = cpu(job, "--check", ranks=2)
    assert (outcome.code, outcome.out) == (0, "")
    assert len(re.findall(r"rank \d .*CPU.*share 50%, 25 bodies, memory", outcome.err)) == 2
    assert list(tmp_path.iterdir()) == [job]


def test_the_planned_memory_is_enough(run, tmp_path):
    job = cloud(3000, tracers=0.6)
    path = write(tmp_path / "in.h5", **job | {"mass": np.sort(job["mass"])})
    size = re.search(r"memory ([\d.]+) (K|M)iB", run(path, "--check", ranks=2).err)
    assert run(path, "--max-memory", f"{float(size[1]) * 1.02}{size[2]}", ranks=2).code == 0
    run(path, "--max-memory", f"{float(size[1]) * 0.98}{size[2]}", ranks=2).assert_error("needs")


def test_help_version_and_info_print_once(cpu):
    assert re.fullmatch(r"simgpu-mpi \d+\.\d+\.\d+\n", cpu("--version", ranks=2).out)
    assert cpu("--help", ranks=2).out.count("--save-input") == 1
    assert re.search(r"softening=0 +The softening length", cpu("--help", "nbody").out)
    assert re.search(r"HDF5.*\nrank 0 .*CPU.*\nrank 1 ", cpu("--info", ranks=2).out)
    cpu().assert_error("--help")


def test_help_is_folded_to_a_terminal(cpu):
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    shown = b""
    with subprocess.Popen(cpu.command(["--help", "rbf"], 1, None), **cpu.setting(), stdout=terminal):
        os.close(terminal)
        with suppress(OSError):  # which is how a terminal ends
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    rows = shown.decode().split("Parameters")[1]
    assert max(map(len, rows.splitlines())) <= 80
    assert "".join(rows.split()) == "".join(cpu("--help", "rbf").out.split("Parameters")[1].split())


def test_an_unknown_name_points_to_its_workloads_help(cpu):
    cpu(workload="project", integrator="hermite").assert_error("integrator", "--help project")


def test_quiet_is_silent(cpu, job):
    assert cpu(job, "-q").err == ""


def test_a_write_that_fails_leaves_no_result(cpu, tmp_path):
    path = write(tmp_path / "in.h5", workload="nbody", position=np.ones((400_000, 3)), mass=0)
    cpu(path, prefix=["prlimit", "--fsize=20000000"], ranks=2).assert_error("result.h5", "too large", code=1)
    assert {entry.name for entry in (tmp_path / "in.out").iterdir()} == {"series.csv", "simgpu.journal"}


@pytest.mark.parametrize("path", sorted((ROOT / "inputs").glob("*.h5")), ids=lambda path: path.stem)
def test_ready_inputs_run(cpu, tmp_path, path):
    with h5py.File(shutil.copy(path, tmp_path)) as file:
        shorter = {"steps": 2} if {"dt", "steps"} & set(file.attrs) else {}
    if path.stem == "million_points":
        shorter = {"count": 500, "grid": 10}
    if path.stem == "cosmic_web":
        shorter = {"count": 4096, "spectrum_mesh": 16}
    outcome = cpu(path.name, **shorter)
    assert outcome.code == 0
    assert not outcome.lines("warning")
