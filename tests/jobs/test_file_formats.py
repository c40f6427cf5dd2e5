"""Meshes, grids, .npy, netCDF and binary snapshots; and the formats that are refused by name."""

import gzip
import os
import subprocess
import zipfile

import formats
import h5py
import numpy as np
import pytest
from formats import CLOUDS, GRID, POINTS, gadget, particles, save, tipsy
from harness import read, saved, write
from test_tables import FORMS

FIELDS = ("position", "velocity", "mass", "id", "type")


@pytest.mark.parametrize("reference", CLOUDS)
def test_a_declared_format_gives_its_rows(cpu, tmp_path, reference):
    save(tmp_path, reference, CLOUDS[reference])
    assert saved(cpu, workload="project", points=reference, ranks=2)["points"].tolist() == POINTS


@pytest.mark.parametrize("reference", [name for name in CLOUDS if "obj" not in name and "gslib" not in name])
def test_a_declared_format_that_is_cut_short(cpu, tmp_path, reference):
    whole = save(tmp_path, reference, CLOUDS[reference]).read_bytes()
    last = whole.rfind(b"\n", 0, max(whole.rfind(b"0.7 "), whole.rfind(b"7.000")))
    save(tmp_path, reference, whole[: -20 if isinstance(CLOUDS[reference], bytes) else last])
    cpu(workload="project", points=reference).assert_error(reference.partition(":")[0])


def test_an_esri_grid_is_a_field(cpu, tmp_path):
    for text in (GRID, GRID.replace("1 2 3\n4 5 6", "1 2\n3 4\n5 6").upper()):
        save(tmp_path, "a.asc", text)
        assert saved(cpu, workload="fft", field="a.asc")["field"].tolist() == [[1, 2, 3], [4, 5, 6]]
    save(tmp_path, "a.asc", GRID.replace("5", "-1"))
    cpu(workload="fft", field="a.asc").assert_error("gap at [1,1]", "NODATA_value")
    save(tmp_path, "a.asc", GRID.replace("4 5 6\n", ""))
    cpu(workload="fft", field="a.asc").assert_error("2 rows of 3")


@pytest.mark.sanitize
@pytest.mark.parametrize("kind", ["f8", "f4", "f2", "c16", "c8", "i8", "i2", "u4", "u1", "b1"])
def test_npy_of_any_type_and_order(cpu, tmp_path, kind):
    random = np.random.default_rng(list(kind.encode()))
    for order, layout, rank in [
        ("<", "C", 3),
        (">", "F", 3),
        (random.choice([*"<>"]), "F", random.integers(1, 5)),
    ]:
        values = random.integers(-99 * (kind[0] != "u"), 99, random.integers(2, 8, rank)) / 4
        field = np.asarray(values * (1 - 2j if "c" in kind else 1)).astype(order + kind, order=layout)
        np.save(tmp_path / "a.npy", field)
        np.testing.assert_array_equal(
            saved(cpu, workload="fft", field="a.npy", axes=0, ranks=3)["field"], field
        )
    transform = cpu(workload="fft", field="a.npy", axes=0).result["transform"]
    np.testing.assert_allclose(transform, np.fft.fft(field.astype(complex), axis=0), atol=1e-3)


@pytest.mark.parametrize("layout", "CF")
def test_npy_as_rows_and_as_a_table(cpu, tmp_path, layout):
    table = np.asarray(np.random.default_rng(0).random((9000, 7)), order=layout)
    np.save(tmp_path / "t.npy", table)
    np.save(tmp_path / "x.npy", np.asarray(table[:, 1:4].T, order=layout))
    np.save(tmp_path / "id.npy", 2**60 + np.arange(9000))
    for arrays in ({"bodies": "t.npy"}, {"position": "x.npy", "mass": "t.npy:1", "velocity": "t.npy:5-7"}):
        got = saved(cpu, workload="nbody", id="id.npy", ranks=2, **arrays)
        assert np.array_equal(np.column_stack([got["mass"], got["position"], got["velocity"]]), table)
        assert np.array_equal(got["id"], 2**60 + np.arange(9000))


def records():
    kinds = [("name", "U5"), ("m", ">i2"), ("z", "f8"), ("y", "f8"), ("x", "f8"), ("spin", "f4", (2,))]
    return np.array([("Sun", 4, *point[::-1], (1, 2)) for point in POINTS], np.dtype(kinds, align=True))


def test_npy_records_and_faults(cpu, tmp_path):
    np.save(tmp_path / "a.npy", records())
    got = saved(cpu, workload="nbody", bodies="a.npy", velocity="a.npy:spin_1,spin_2,m")
    assert (got["position"].tolist(), got["velocity"].tolist()) == (POINTS, [[1, 2, 4]] * 3)
    cpu(workload="fft", field="a.npy:name").assert_error("name", "no real numbers")
    np.save(tmp_path / "a.npy", np.array([{}]))
    cpu(workload="fft", field="a.npy").assert_error("|O", "astype")
    np.save(tmp_path / "a.npy", np.ones(4))
    whole = (tmp_path / "a.npy").read_bytes()
    for data, words in [(whole[:-1], "cut short"), (whole * 2, "each array in a file")]:
        cpu(workload="fft", field=save(tmp_path, "a.npy", data)).assert_error(words)


def assert_bodies(got, bodies, fields=FIELDS):
    for name in fields:
        np.testing.assert_array_equal(got[name], bodies[name], err_msg=name)


@pytest.mark.parametrize(
    ("form", "order", "real"), [(1, "<", "f4"), (1, ">", "f8"), (2, ">", "f4"), (2, "<", "f8")]
)
def test_gadget_binary_in_pieces(cpu, tmp_path, form, order, real):
    counts = np.array([[3, 5, 0, 2, 0, 0], [0, 0, 0, 0, 0, 0], [1, 4, 0, 0, 6, 0]])
    pieces = [particles(row, seed) for seed, row in enumerate(counts)]
    for k, piece in enumerate(pieces):
        piece["mass"][piece["type"] == 1] = 0.5
        save(tmp_path, f"ics.{k}", gadget(piece, (0, 0.5, 0, 0, 0, 0), order, form, real, counts.sum(0), 3))
    by_type = np.argsort(np.concatenate([piece["type"] for piece in pieces]), kind="stable")
    bodies = {name: np.concatenate([piece[name] for piece in pieces])[by_type] for name in FIELDS}
    got = saved(cpu, "ics.2", G=1, ranks=3)
    assert_bodies(got, bodies)
    assert got["@time"] == 2.5
    assert np.array_equal(saved(cpu, "ics.0", workload="project")["points"], bodies["position"])
    cpu("ics.0").assert_error("G is needed")
    (tmp_path / "ics.1").unlink()
    cpu("ics.0", G=1).assert_error("ics.1", "all are needed")


@pytest.mark.parametrize("form", [1, 2])
def test_gadget_binary_with_masses_twice(cpu, tmp_path, form):
    bodies = particles([2, 3])
    save(tmp_path, "ics.dat", gadget(bodies, (0, 1, 0, 0, 0, 0), form=form, every_mass=True))
    outcome = cpu("ics.dat", G=1)
    assert_bodies(outcome.result, bodies)
    assert "MassTable is not used" in outcome.lines("warning")[0]


def test_a_block_that_format_1_does_not_take_for_masses(cpu, tmp_path):
    outcome = cpu(save(tmp_path, "ics.dat", gadget(particles([0, 3]), (1,) * 6, every_mass=True)), G=1)
    assert outcome.result["mass"].tolist() == [1] * 3
    assert "not taken for masses" in outcome.lines("warning")[0]


def test_comoving(cpu, tmp_path):
    bodies = particles([0, 4])
    save(tmp_path, "leftovers", gadget(bodies, time=0, redshift=15, box=1))
    assert cpu("leftovers", G=1).code == 0
    cpu("leftovers", G=1, comoving="true").assert_error("time=0", "scale factor")
    save(tmp_path, "early", gadget(bodies, time=1 / 16, redshift=15, box=1))
    assert saved(cpu, "early", G=1)["@box"] == 1
    assert cpu("early", G=1, comoving="false").code == 0
    got = saved(cpu, workload="project", points="early", weight="early:mass")
    assert np.array_equal(got["weight"], bodies["mass"])


@pytest.mark.parametrize(("order", "real", "padding"), [(">", "f", 4), ("<", "f", 0), ("<", "d", 4)])
def test_tipsy(cpu, tmp_path, order, real, padding):
    bodies = particles([2, 5, 0, 0, 3])
    save(tmp_path, "run.std", tipsy(bodies, order, real, padding))
    got = saved(cpu, "run.std", ranks=2)
    assert_bodies(got, bodies, ("position", "velocity", "mass", "type"))
    assert (got["@G"], got["@time"]) == (1, 2.5)
    save(tmp_path, "run.std", tipsy(bodies, order, real, padding)[:-9])
    cpu("run.std").assert_error("run.std", "damaged")


def test_project_takes_a_result_or_an_hdf5_snapshot(cpu, tmp_path):
    result = cpu(workload="nbody", generate="plummer", count=9).folder / "result.h5"
    write(tmp_path / "s.hdf5", **{"PartType1/Coordinates": np.array(POINTS)})
    assert np.array_equal(saved(cpu, workload="project", points=result)["points"], read(result)["position"])
    assert saved(cpu, "s.hdf5", workload="project")["points"].tolist() == POINTS


def with_attributes(path, values, **attributes):
    with h5py.File(write(path, v=values), "a") as file:
        file["v"].attrs.update(attributes)
    return f"{path}:/v"


def test_packing_and_fills_hold_for_every_array(cpu, tmp_path):
    path, stored = tmp_path / "a.nc", np.array([1, 2, -7], "i2")
    packed = with_attributes(path, stored, scale_factor=[0.5], add_offset=[10.0])
    assert saved(cpu, workload="fft", field=packed)["field"].tolist() == [10.5, 11, 6.5]
    unsigned = with_attributes(path, stored, _Unsigned="true", valid_range=np.array([0, -2], "i2"))
    assert saved(cpu, workload="fft", field=unsigned)["field"].tolist() == [1, 2, 65529]
    bodies = {"workload": "nbody", "position": write(tmp_path / "x.h5", position=POINTS), "mass": 1}
    for mark in ({"_FillValue": -7}, {"missing_value": [5, -7]}, {"valid_range": [0, 9]}):
        cpu(**bodies, id=with_attributes(path, stored, **mark)).assert_error("gap in row 2")
        cpu(workload="fft", field=with_attributes(path, stored.astype("f4"), **mark)).assert_error(
            "gap at [2]"
        )


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("t.txt", formats.ROWS)


CONVERTED = {
    "gzip": ("it's $t.gz", lambda path: path.write_bytes(gzip.compress(formats.ROWS.encode())), ".unpacked"),
    "zip": ("t.zip", zipped, ".unpacked/t.txt"),
    ".npz": ("t.npz", lambda path: np.savez(path, x=POINTS), ".unpacked/x.npy"),
    "UTF-16": ("t 1.txt", lambda path: path.write_text(formats.ROWS, "utf-16"), ".txt"),
}


@pytest.mark.parametrize("name", CONVERTED)
def test_the_command_that_a_refusal_gives_works(cpu, tmp_path, name):
    file, make, converted = CONVERTED[name]
    make(tmp_path / file)
    cpu(file).assert_error(name)
    outcome = cpu(workload="project", points=file)
    outcome.assert_error(name)
    subprocess.run(outcome.lines("error")[0].split("with: ")[1], shell=True, cwd=tmp_path, check=True)
    assert saved(cpu, workload="project", points=file + converted)["points"].tolist() == POINTS


def test_other_formats_are_refused_by_name(cpu, tmp_path):
    for name, start in {
        "netCDF-3": b"CDF\1",
        "FITS": b"SIMPLE  =",
        "LAS": b"LASF",
        "xlsx": b"PK\3\4",
    }.items():
        cpu(workload="fft", field=save(tmp_path, "a.xlsx", start + bytes(99))).assert_error(
            f"{name}", "convert it"
        )


def test_a_bare_file_gets_advice_for_its_workload(cpu, tmp_path):
    save(tmp_path, "t.txt", formats.ROWS)
    for workload, advice in {"nbody": "bodies=t.txt", "fft": "field=t.txt", "rbf": "values=t.txt:z"}.items():
        cpu("t.txt", workload=workload).assert_error(advice)


@pytest.mark.sanitize
@pytest.mark.parametrize("part", range(2))
def test_damaged_files_are_read_or_refused(cpu, tmp_path, part):
    bodies = particles([2, 3, 0, 0, 1])
    samples = CLOUDS | {
        "a.asc": GRID,
        "a.tipsy": tipsy(bodies),
        "a.g1": gadget(bodies),
        "a.g2": gadget(bodies, form=2),
    }
    samples |= {f"{k}.txt": text for k, (text, _) in enumerate(FORMS.values())}
    samples |= {"b.txt": "# 1 m\n# 2 x\n2\n" + "1 2 3 4 5 6 7 -999\n3 2 3 4 5 6 7 8\n"}
    paths = [save(tmp_path, name, contents) for name, contents in samples.items()]
    for name, array in {
        "r": records(),
        "f": np.ones((2, 3, 2), "c8", "F"),
        "t": np.ones((3, 7), "f4"),
    }.items():
        paths.append(tmp_path / f"{name}.npy")
        np.save(paths[-1], array)
    seed, turns = os.environ.get("SIMGPU_FUZZ", "1 150").split()
    limit = {"ASAN_OPTIONS": "max_allocation_size_mb=8:detect_leaks=1"}
    command = [cpu.build / "tests" / "fuzz_readers", seed, turns, *paths[part::2]]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | limit, capture_output=True, check=False)
    assert (done.returncode, done.stderr.decode(errors="replace")) == (0, "")


@pytest.mark.peers
@pytest.mark.parametrize(("text", "order"), [(True, "="), (False, "<"), (False, ">")])
def test_what_plyfile_writes(cpu, tmp_path, text, order):
    from plyfile import PlyData, PlyElement

    vertices = np.array(
        [(*point, 200) for point in POINTS], [(axis, "f8") for axis in "xyz"] + [("red", "u1")]
    )
    faces = np.array([([0, 1, 2],)], [("vertex_indices", "i4", (3,))])
    elements = [PlyElement.describe(vertices, "vertex"), PlyElement.describe(faces, "face")]
    PlyData(elements, text, order, ["made for a test"]).write(tmp_path / "a.ply")
    got = saved(cpu, workload="project", points="a.ply", weight="a.ply:red")
    assert (got["points"].tolist(), got["weight"].tolist()) == (POINTS, [200] * 3)


@pytest.mark.peers
@pytest.mark.parametrize(
    ("kind", "fill"), [("i2", -1), ("i2", None), ("f4", None), ("f8", 1e20), ("u2", None)]
)
def test_what_netcdf4_writes(cpu, tmp_path, kind, fill):
    import netCDF4

    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("n", 9)
        file.createVariable("x", "f8", "n")[:] = np.arange(9)
        variable = file.createVariable("t", kind, "n", fill_value=fill)
        if "f" not in kind:
            variable.setncatts({"scale_factor": 0.001, "add_offset": 270.0})
        variable[:7] = 280 + np.sin(np.arange(7))
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        expected = file["t"][:].compressed()
    outcome = cpu(workload="rbf", points="a.nc:/x", values="a.nc:/t")
    assert "left out 2 rows of 9" in outcome.err
    np.testing.assert_allclose(outcome.result["values"], expected, rtol=1e-15)
    cpu(workload="fft", field="a.nc:/t").assert_error("gap at [7]")


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["gadget", "tipsy"])
def test_what_pynbody_writes(cpu, tmp_path, kind):
    import pynbody

    bodies, snapshot = particles([3, 6, 0, 0, 2]), pynbody.new(gas=3, dm=6, star=2, order="gas,dm,star")
    for name, ours in {"pos": "position", "vel": "velocity", "mass": "mass", "iord": "id"}.items():
        snapshot[name] = bodies[ours].astype("i4" if ours == "id" else "f4")
    snapshot["pos"].units = "kpc"
    writer = pynbody.snapshot.gadget.GadgetSnap if kind == "gadget" else pynbody.snapshot.tipsy.TipsySnap
    snapshot.properties |= {"a": 1.0, "z": 0.0, "time": 0.0, "boxsize": 99 * pynbody.units.kpc}
    snapshot.write(fmt=writer, filename=str(tmp_path / "snap"))
    assert_bodies(saved(cpu, "snap", G=1, comoving="false"), bodies, ("position", "velocity", "mass"))
