"""What people look at: frames, snapshots in other programs, and the series."""

import subprocess
import time
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from agents import job
from gravity import cloud
from harness import plot, read, write
from matplotlib.image import imread
from pictures import assert_picture_shows, camera_of, deposit, project

STEPPING = {"softening": 0.1, "dt": 0.05, "snapshot_every": 4}
TYPES = {"one": np.full(400, 2), "several": np.random.default_rng(1).choice([0, 1, 4], 400)}


def frames(outcome):
    return {path.name: path.read_bytes() for path in outcome.folder.glob("*.png")}


@pytest.mark.sanitize
def test_frames_keep_one_camera_and_scale(run, tmp_path):
    view = {"frame_every": 4, "frame_types": [0, 4], "frame_yaw": 30, "frame_width": 50, "frame_height": 40}
    path = write(tmp_path / "in.h5", **cloud(400, tracers=0.1), type=TYPES["several"], **STEPPING, **view)
    whole = run(path, steps=13)
    assert sorted(frames(whole)) == [f"frame_000{k}.png" for k in range(4)]
    camera = camera_of(read(whole.folder / "snapshot_0000.h5"), "frame_")
    for number in (0, 3):
        state = read(whole.folder / f"snapshot_000{number}.h5")
        image = deposit(project(state["position"], camera), state["mass"] * (state["type"] != 1), camera)
        assert image.sum() > 0.8 * state["mass"][state["type"] != 1].sum()
        assert_picture_shows(whole.folder / f"frame_000{number}.png", image, camera["levels"])
    assert frames(run(path, steps=13, ranks=3)) == frames(whole)
    rest = run(whole.folder / "snapshot_0002.h5", steps=13, ranks=2)
    assert not rest.lines("warning")
    assert frames(rest) == {name: frames(whole)[name] for name in ("frame_0002.png", "frame_0003.png")}


def test_a_camera_without_frames_gets_a_warning(cpu):
    (warning,) = cpu(workload="nbody", generate="sphere", count=9, frame_yaw=10).lines("warning")
    assert "frame_yaw is ignored; it is used only with frame_every" in warning


@pytest.mark.parametrize("types", TYPES)
def test_snapshots_hold_gadget_groups(run, tmp_path, types):
    state = run(
        write(tmp_path / "in.h5", **cloud(400), type=TYPES[types], **STEPPING, steps=2), ranks=3
    ).result
    counts = np.bincount(TYPES[types], minlength=6)
    assert list(state["Header@NumPart_ThisFile"]) == list(state["Header@NumPart_Total"]) == list(counts)
    assert state["Header@Time"] == 0.1
    names = {"Coordinates": "position", "Velocities": "velocity", "Masses": "mass", "ParticleIDs": "id"}
    for kind in np.flatnonzero(counts):
        for theirs, ours in names.items():
            np.testing.assert_array_equal(
                state[f"PartType{kind}/{theirs}"], state[ours][state["type"] == kind]
            )


@pytest.fixture(params=TYPES)
def finished(request, cpu, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(400), type=TYPES[request.param], **STEPPING, steps=8)
    return cpu(path, "-o", "R&D <1>", ranks=2)


def test_xdmf_points_at_every_snapshot(finished):
    grids = ElementTree.parse(finished.folder / "snapshots.xdmf").findall("Domain/Grid/Grid")
    assert [float(grid.find("Time").get("Value")) for grid in grids] == [0, 0.2, 0.4]
    items = list(grids[2].iter("DataItem"))
    assert len(items) == 8
    for item in items:
        file, name = item.text.split(":/")
        values = read(finished.folder / file)[name]
        assert (file, item.get("Dimensions")) == ("snapshot_0002.h5", " ".join(map(str, values.shape)))
        assert item.get("NumberType") == {"f": "Float", "i": "Int"}[values.dtype.kind]


@pytest.mark.peers
def test_yt_reads_a_snapshot(finished):
    data, state = pytest.importorskip("yt").load(finished.folder / "snapshot_0002.h5"), finished.result
    assert float(data.current_time.in_units("code_time")) == pytest.approx(0.4)
    for kind in set(state["type"]):
        masses = data.all_data()[f"PartType{kind}", "Masses"].in_units("code_mass")
        np.testing.assert_array_equal(np.sort(masses.d), np.sort(state["mass"][state["type"] == kind]))


@pytest.mark.peers
def test_pynbody_reads_a_snapshot(finished):
    data, state = pytest.importorskip("pynbody").load(finished.folder / "snapshot_0002.h5"), finished.result
    order = np.argsort(data["iord"])
    np.testing.assert_array_equal(data["mass"][order], state["mass"])
    np.testing.assert_array_equal(data["pos"][order], state["position"])
    assert data.properties["time"].in_units("kpc s km^-1") == pytest.approx(0.4, rel=1e-4)


PARSEC, SUN = 3.0856775814913673e18, 1.98841e33


@pytest.mark.peers
@pytest.mark.parametrize("types", TYPES)
@pytest.mark.parametrize("units", [None, (PARSEC, SUN, 1e5), (1e6 * PARSEC, 1e3 * SUN, 1e7)])
def test_yt_and_pynbody_read_the_units(cpu, tmp_path, types, units):
    """With none stated, they are GADGET's usual ones."""
    pynbody, yt = pytest.importorskip("pynbody"), pytest.importorskip("yt")
    path = write(tmp_path / "in.h5", **cloud(400), type=TYPES[types], G=1, softening=0.1, time=2)
    with h5py.File(path, "a") as file:
        names = ["UnitLength_in_cm", "UnitMass_in_g", "UnitVelocity_in_cm_per_s"]
        file.create_group("Units").attrs.update(dict(zip(names, units or [], strict=False)))
    outcome = cpu(path)
    length, mass, speed = units or (1e3 * PARSEC, 1e10 * SUN, 1e5)
    state, first, second = (
        outcome.result,
        *(reader.load(outcome.folder / "result.h5") for reader in (pynbody, yt)),
    )
    for ours, short, long, unit, size in (
        ("position", "pos", "Coordinates", "cm", length),
        ("mass", "mass", "Masses", "g", mass),
        ("velocity", "vel", "Velocities", "cm s**-1", speed),
    ):
        expected = abs(state[ours]).sum() * size
        assert abs(first[short].in_units(unit).view(np.ndarray)).sum() == pytest.approx(expected, rel=1e-5)
        found = sum(
            abs(second.all_data()[f"PartType{kind}", long].to(unit.replace(" ", "*")).d).sum()
            for kind in set(state["type"])
        )
        assert found == pytest.approx(expected, rel=1e-5)
    assert first.properties["time"].in_units("s") == pytest.approx(2 * length / speed, rel=1e-4)
    assert float(second.current_time.to("s")) == pytest.approx(2 * length / speed, rel=1e-5)


@pytest.mark.parametrize("reader", ["XDMFReader", "Xdmf3ReaderS", "Xdmf3ReaderT"])
def test_paraview_reads_the_series(finished, reader):
    simple = pytest.importorskip("paraview.simple")
    name = "FileNames" if reader == "XDMFReader" else "FileName"
    source = getattr(simple, reader)(**{name: [str(finished.folder / "snapshots.xdmf")]})
    source.UpdatePipeline(0.4)
    assert list(source.TimestepValues) == [0, 0.2, 0.4]
    about, state = source.GetDataInformation(), finished.result
    assert about.GetNumberOfPoints() == about.GetNumberOfCells() == 400
    np.testing.assert_allclose(about.GetBounds()[1::2], state["position"].max(0), rtol=1e-6)
    assert source.PointData["mass"].GetRange() == (state["mass"].min(), state["mass"].max())


def test_the_series_can_be_watched_and_plotted(cpu, tmp_path):
    path = write(tmp_path / "in.h5", **cloud(2000), softening=0.1, dt=0.001)
    series = tmp_path / "live" / "series.csv"
    with subprocess.Popen(cpu.command([path, "-q", "-o", series.parent, "steps=1e9"], 1, None)) as running:
        try:
            while running.poll() is None and not (series.exists() and series.read_text().count("\n") > 3):
                time.sleep(0.02)
            assert running.poll() is None
        finally:
            running.kill()
    for folder in (series.parent, cpu(path, steps=20).folder):
        assert plot(folder).stdout == f"{folder / 'series.png'}\n"
        assert imread(folder / "series.png").std() > 0.05
    assert "has no series" in plot(path).stderr


@pytest.mark.parametrize("reader", ["XDMFReader", "Xdmf3ReaderS"])
@pytest.mark.parametrize("dimensions", [1, 2])
def test_paraview_reads_agents(cpu, tmp_path, reader, dimensions):
    simple = pytest.importorskip("paraview.simple")
    source = f"""
        #define DIM {dimensions}
        #define PHASES(X) X(live, 0)
        #include <simgpu/agent.h>
        INIT {{ me->position[0] = me->id; }}
        PHASE(live) {{ if (me->id < 4 || step == 1) die(); }}
    """
    folder = cpu(*job(tmp_path, source, count=7, box=9, steps=2, snapshot_every=1), ranks=2).folder
    series = getattr(simple, reader)(
        **{"FileNames" if reader == "XDMFReader" else "FileName": [str(folder / "snapshots.xdmf")]}
    )
    series.UpdatePipeline(1)
    about = series.GetDataInformation()
    assert (list(series.TimestepValues), about.GetNumberOfCells(), about.GetBounds()[:2]) == (
        [0, 1],
        3,
        (4, 6),
    )
