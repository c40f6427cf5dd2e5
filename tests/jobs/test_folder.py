"""What a job may remove or replace in its folder."""

import random
import shutil

import pytest
from harness import ROOT, read, write
from interrupted import (
    ALWAYS,
    AT_ONCE,
    JOBS,
    STOPPED,
    assert_same_folder,
    contents,
    kill_at_random,
    names,
    prepare,
)

NOISE = ("workload=paths", "hurst=0.7", "steps=16", "count=4", "-o", "out")
OPTIONS = ("--resume", "--overwrite")
OLD = sorted((ROOT / "tests" / "fixtures" / "folders_0.1.0").iterdir())
OWN_NAMES = ["spectrum.csv", "image.png", "smile.csv", "estimate.csv", "estimate.png", "snapshots.xdmf"]
OWN_NAMES += ["snapshot_0042.h5", "frame_0042.png", "notes.txt"]


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def plant(out, files):
    """Files of the user's own, which are sound HDF5 where their names say so."""
    for name in files:
        if name.endswith(".h5"):
            write(out / name, workload="nbody", position=[[0.0, 0, 0]])
        else:
            (out / name).write_text(f"my own {name}\n")
    return {name: (out / name).read_bytes() for name in files}


@pytest.mark.sanitize
@pytest.mark.parametrize("option", OPTIONS)
def test_a_name_is_no_proof(cpu, out, option):
    own = plant(out, [*OWN_NAMES, "series.csv", "simgpu.lock"])
    for _ in range(2):
        assert cpu(*NOISE, option).code == 0
        assert contents(out).items() >= own.items()
    assert set(names(out)) == {*own, "result.h5"}


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *(("nbody", file) for file in ("series.csv", "snapshot_0002.h5", "frame_0003.png", "snapshots.xdmf")),
        *(("nbody", f"checkpoint{ending}.h5") for ending in ("", "_previous", "_damaged")),
        *(("project", file) for file in ("result.h5", "image.png", "simgpu.journal")),
        ("paths", "smile.csv"),
        ("fft", "checkpoint.values"),
    ],
)
def test_another_file_in_the_way_is_refused(cpu, tmp_path, out, name, file):
    job, own = prepare(tmp_path, name), plant(out, [file])
    for option in OPTIONS:
        cpu(*job, "-o", "out", option).assert_error(file, "in the way")
        assert contents(out) == own


def test_a_link_in_the_way_is_not_followed(cpu, tmp_path, out):
    result = cpu(*NOISE[:-2]).folder / "result.h5"
    (out / "result.h5").symlink_to(result)
    cpu(*NOISE, "--overwrite").assert_error("result.h5", "in the way")
    assert (out / "result.h5").resolve() == result


@pytest.mark.parametrize("file", ["series.csv", "frame_0002.png"])
def test_what_the_user_has_changed_is_the_users(cpu, tmp_path, out, file):
    job = [*prepare(tmp_path, "nbody"), "-o", "out", "--overwrite"]
    changed = (cpu(*job).folder / file).read_bytes() + b"my notes"
    (out / file).write_bytes(changed)
    cpu(*job).assert_error(file, "in the way")
    assert names(cpu(*NOISE, "--overwrite").folder) == sorted([file, "result.h5"])
    assert (out / file).read_bytes() == changed


def test_a_note_in_the_series_of_a_stopped_job_is_spared(cpu, tmp_path, out):
    job = [*prepare(tmp_path, "nbody"), "-o", "out", "--resume"]
    assert cpu(*job, *AT_ONCE).code == STOPPED
    with open(out / "series.csv", "a") as file:
        file.write("# my note\n")
    cpu(*job).assert_error("series.csv", "in the way")


def test_a_file_that_appears_while_the_job_waits_is_spared(cpu, tmp_path, out):
    job = [*prepare(tmp_path, "nbody"), "-o", "out", "--resume"]
    assert cpu(*job, *AT_ONCE).code == STOPPED
    own = plant(out, ["frame_0004.png", "snapshot_0042.h5"])
    cpu(*job).assert_error("frame_0004.png", "in the way")
    (out / "frame_0004.png").unlink()
    assert (cpu(*job).folder / "snapshot_0042.h5").read_bytes() == own["snapshot_0042.h5"]


def test_resume_spares_another_job_whose_result_has_been_moved(cpu, tmp_path, out):
    job = [*prepare(tmp_path, "nbody"), "-o", "out", "--resume"]
    (cpu(*job).folder / "result.h5").unlink()
    before = contents(out)
    cpu(*job, seed=1).assert_error("snapshot_", "different job")
    assert contents(cpu(*NOISE, "--resume").folder).items() > before.items()


@pytest.mark.parametrize("name", JOBS)
def test_overwrite_leaves_nothing_of_the_earlier_job(cpu, tmp_path, name):
    assert cpu(*prepare(tmp_path, name), "-o", "out").code == 0
    assert names(cpu(*NOISE, "--overwrite").folder) == ["result.h5"]


@pytest.mark.parametrize("old", OLD, ids=lambda path: path.name)
def test_a_folder_of_version_0_1_0(cpu, tmp_path, old):
    written = names(old / "out")
    whole = cpu(old / "input.h5").folder
    out = shutil.copytree(old / "out", tmp_path / "out")
    own = plant(out, [name for name in OWN_NAMES if name not in written])
    expected = sorted([*own, *names(whole)])
    resumed = cpu(old / "input.h5", "-o", shutil.copytree(out, tmp_path / "resumed"), "--resume")
    assert ("finished already" if "result.h5" in written else "Resuming from step 2.") in resumed.err
    assert names(resumed.folder) == (sorted([*own, *written]) if "result.h5" in written else expected)
    for folder in (resumed.folder, out):
        assert names(cpu(old / "input.h5", "-o", folder, "--overwrite").folder) == expected
        assert names(cpu(*NOISE[:-1], folder, "--overwrite").folder) == sorted([*own, "result.h5"])
        assert contents(folder).items() > own.items()


def test_a_job_of_version_0_1_0_that_was_killed_before_its_first_checkpoint(cpu, tmp_path):
    old = OLD[0].with_name("nbody_stopped")
    shutil.copytree(old / "out", tmp_path / "out", ignore=shutil.ignore_patterns("checkpoint*"))
    assert_same_folder(cpu(old / "input.h5", "-o", "out", "--resume").folder, cpu(old / "input.h5").folder)


@pytest.fixture
def earlier(cpu, tmp_path, out):
    """The files of a finished job, and another job that is to replace them."""
    job = [*prepare(tmp_path, "nbody"), "-o", "out"]
    return contents(cpu(*job, "seed=1").folder), job


def assert_kept(folder, files):
    assert contents(folder).items() > files.items()


@pytest.mark.sanitize
def test_earlier_output_outlasts_failures_and_stops(cpu, launcher, out, earlier):
    files, job = earlier
    failing = launcher("standin")(*job, "--overwrite", each=[{"STANDIN_FAIL_AFTER": 50}])
    failing.assert_error("told to fail", "out/simgpu-earlier", code=1)
    assert_kept(out / "simgpu-earlier", files)
    cpu(*job).assert_error("--overwrite or --resume")
    for option in ("--overwrite", "--resume"):
        stopped = cpu(*job, option, *AT_ONCE, ranks=2)
        assert stopped.code == STOPPED
        assert "out/simgpu-earlier" in stopped.err
        assert_kept(out / "simgpu-earlier", files)
    assert_same_folder(cpu(*job, "--resume").folder, cpu(*job[:-2]).folder)


def test_a_job_that_fails_before_it_writes_moves_nothing(launcher, tmp_path, out, earlier):
    job = [*prepare(tmp_path, "project"), "-o", "out", "--overwrite"]
    launcher("standin")(*job, each=[{"STANDIN_FAIL_AFTER": 5}]).assert_error("told to fail", code=1)
    assert contents(out) == earlier[0]


def test_earlier_output_outlasts_kills(cpu, out, earlier):
    files, job = earlier
    chance, whole = random.Random(17), cpu(*job[:-2]).folder
    for option in ("--overwrite", "--overwrite", "--resume", "--overwrite"):
        if option == "--resume" and (out / "result.h5").exists():
            continue  # no run has come far enough to begin the new job
        kill_at_random(cpu, [*job, option], 1, chance)
        if (out / "result.h5").exists() and read(out / "result.h5")["@seed"] == 0:
            break
        assert any(contents(place).items() >= files.items() for place in (out, *out.glob("simgpu-earlier*")))
    assert_same_folder(cpu(*job, "--overwrite", *ALWAYS).folder, whole)


@pytest.mark.parametrize("name", ["notes.txt", "series.csv"])
def test_earlier_output_that_the_user_has_touched_stays(cpu, out, earlier, name):
    files, job = earlier
    assert cpu(*job, "--overwrite", *AT_ONCE).code == STOPPED
    own = (files if name in files else {}) | plant(out / "simgpu-earlier", [name])
    assert contents(cpu(*job, "--resume").folder / "simgpu-earlier") == own
