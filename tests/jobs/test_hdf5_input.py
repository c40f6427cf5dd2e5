"""HDF5 inputs as h5py, MATLAB, Julia and Fortran write them."""

import os
import random

import h5py
import numpy as np
import pytest
from harness import ROOT, saved, write

POSITION = np.arange(21.0).reshape(7, 3) ** 2 % 101
JOB = {"workload": "nbody", "mass": 1.0}
CAPPED = ["prlimit", f"--as={2**31}"]


@pytest.mark.sanitize
@pytest.mark.parametrize("seed", range(6))
def test_any_type_layout_and_storage(cpu, tmp_path, seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(4, 200))
    kinds = ["f2", "f4", "f8", "g", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
    arrays = {name: random.integers(64, size=(count, 3)) for name in ("position", "velocity")}
    arrays |= {name: random.integers(64, size=count) for name in ("mass", "id", "type")}
    with h5py.File(write(tmp_path / "in.h5", workload="nbody"), "a") as file:
        for k, (name, values) in enumerate(arrays.items()):
            stored = [values, values.reshape(count, -1), values.reshape(count, -1).T][(seed + k) % 3]
            chunks = tuple(int(random.integers(1, size + 1)) for size in stored.shape)
            packed = {"chunks": chunks, "compression": "gzip", "shuffle": True, "fletcher32": True}
            storage = [{}, {"chunks": chunks}, packed][random.integers(3)]
            kind = kinds[(5 * seed + k) % len(kinds)]
            order = "=" if kind == "g" else random.choice(["<", ">"])
            file.create_dataset(name, data=stored.astype(order + kind), **storage)
    got = saved(cpu, "in.h5", ranks=1 + seed % 3)
    for name, values in arrays.items():
        assert np.array_equal(got[name], values), name


def test_scalars_and_strings(cpu, tmp_path):
    with h5py.File(write(tmp_path / "in.h5", position=POSITION), "a") as file:
        file.attrs["workload"] = np.array([b"nbody   "])
        file.attrs["title"] = "Ωmega"
        file.attrs["integrator"] = "hermite"
        file["note"] = np.array([["variable"]], h5py.string_dtype())
        file["precision"] = np.array(b"f32", "S16")
        file["dt"], file["steps"], file["mass"] = np.array([[0.001]], ">f4"), [[20.0]], [[2]]
        file.attrs["G"] = np.array([3], "u1")
        file["type"] = np.arange(7) > 3
    got = saved(cpu, "in.h5")
    names = ["title", "note", "precision", "dt", "steps", "G"]
    assert [got[f"@{name}"] for name in names] == ["Ωmega", "variable", "f32", 0.001, 20, 3]
    assert (list(got["mass"]), list(got["type"])) == ([2] * 7, [0, 0, 0, 0, 1, 1, 1])


def matlab(path, **variables):
    """As `save -v7.3` writes them."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            text = isinstance(value, str)
            values = np.atleast_2d(np.frombuffer(value.encode("utf-16-le"), "<u2") if text else value)
            file[name] = values.T if values.size else np.array(values.shape, "u8")
            file[name].attrs["MATLAB_class"] = np.bytes_("char" if text else "double")
            if not values.size:
                file[name].attrs["MATLAB_empty"] = np.uint8(1)
        file.create_group("#refs#")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    return path


@pytest.mark.sanitize
@pytest.mark.leaks
def test_matlab(cpu, tmp_path):
    write(tmp_path / "v.h5", v=POSITION[3:6])
    variables = {"workload": "nbody", "title": "é∑🌌", "note": "", "dt": 0.5, "velocity": "v.h5:/v"}
    got = saved(
        cpu, matlab(tmp_path / "in.mat", position=POSITION[:3], mass=[1.0, 2, 3], **variables), ranks=2
    )
    assert np.array_equal(got["position"], POSITION[:3])
    assert np.array_equal(got["velocity"], POSITION[3:6])
    assert (got["@title"], got["@note"], got["@dt"], list(got["mass"])) == ("é∑🌌", "", 0.5, [1, 2, 3])


def test_matlab_bookkeeping_is_not_taken_for_numbers(cpu, tmp_path):
    path = matlab(tmp_path / "in.mat", workload="nbody", position=POSITION[:2], mass=[])
    cpu(path).assert_error("mass", "no values")
    with h5py.File(matlab(path, workload=np.ones(6, "u4")), "a") as file:
        file["workload"].attrs.update(MATLAB_class=np.bytes_("string"), MATLAB_object_decode=3)
    cpu(path).assert_error("workload", "single quotes")


def test_a_square_is_taken_as_it_lies_unless_in_doubt(cpu, tmp_path):
    path = write(tmp_path / "in.h5", workload="nbody", position=POSITION[:3], mass=np.ones((3, 1)))
    assert np.array_equal(saved(cpu, path)["position"], POSITION[:3])
    write(path, workload="nbody", position=POSITION[:3], mass=np.ones((1, 3)))
    cpu(path).assert_error("position", "[3,3]", "ambiguous", "mass", "[1,3]")


def linked(folder):
    """A job whose arrays lie in other files, in a folder other than the current one."""
    folder.mkdir()
    write(folder / "far.h5", v=-POSITION)
    layout = h5py.VirtualLayout((7, 3), "f8")
    for name, rows in {"a.h5": slice(0, 4), "b.h5": slice(4, 7)}.items():
        write(folder / name, x=POSITION[rows])
        layout[rows] = h5py.VirtualSource(name, "x", POSITION[rows].shape)
    links = {"velocity": h5py.ExternalLink("far.h5", "/v"), "mass": h5py.SoftLink("/deep/m")}
    with h5py.File(write(folder / "in.h5", workload="nbody", **links), "a") as file:
        file["deep/m"] = np.arange(7.0)
        file.create_virtual_dataset("position", layout)
    return folder / "in.h5"


def test_links_and_virtual_datasets(cpu, tmp_path):
    path = linked(tmp_path / "data")
    got = saved(cpu, path, ranks=3)
    assert np.array_equal(got["position"], POSITION)
    assert np.array_equal(got["velocity"], -POSITION)
    assert list(got["mass"]) == list(range(7))
    for name in ("far.h5", "b.h5"):
        cpu(path, "--save-input", f"data/{name}", "--overwrite").assert_error(name, "an input")


def test_a_missing_source_is_not_read_as_zeros(cpu, tmp_path):
    path = linked(tmp_path / "data")
    (tmp_path / "data" / "far.h5").unlink()
    cpu(path).assert_error("velocity", "far.h5")
    (tmp_path / "data" / "b.h5").unlink()
    cpu(path).assert_error("position", "virtual", "b.h5")


def test_a_virtual_dataset_of_many_files(cpu, tmp_path):
    layout = h5py.VirtualLayout((150, 3), "f8")
    for row in range(150):
        layout[row] = h5py.VirtualSource(write(tmp_path / f"{row}.h5", x=[row, 1, 2]).name, "x", (3,))
    with h5py.File(write(tmp_path / "in.h5", **JOB), "a") as file:
        file.create_virtual_dataset("position", layout)
    got = saved(cpu, "in.h5", prefix=["prlimit", "--nofile=100:1000"])
    assert list(got["position"][:, 0]) == list(range(150))
    cpu("in.h5", prefix=["prlimit", "--nofile=100"]).assert_error("position", "ulimit -n")


def test_a_virtual_ring_is_refused(cpu, tmp_path):
    layout = h5py.VirtualLayout((7, 3), "f8")
    layout[:] = h5py.VirtualSource(".", "position", (7, 3))
    with h5py.File(write(tmp_path / "in.h5", **JOB), "a") as file:
        file.create_virtual_dataset("position", layout)
    cpu("in.h5").assert_error("position", "ring")


def test_what_is_not_real_numbers(cpu, tmp_path):
    path = tmp_path / "in.h5"
    cpu(write(path, **JOB, position=POSITION + 1j)).assert_error("position", "complex")
    cpu(write(path, **JOB, position=np.zeros(7, [(axis, "f8") for axis in "xyz"]))).assert_error("{x,y,z}")
    with h5py.File(write(path, **JOB), "a") as file:
        file.create_dataset("position", data=POSITION, compression="lzf")
    outcome = cpu(path, prefix=["env", "HDF5_PLUGIN_PRELOAD=::"])
    outcome.assert_error("position", "lzf")


def test_one_huge_chunk_is_unpacked_once(cpu, tmp_path):
    """The rows are read in 23 pieces, each of which could unpack it again."""
    values, seconds = np.random.default_rng(0).integers(4, size=(3, 8_000_000), dtype="u1"), []
    for chunks in [(3, 10_000), values.shape]:
        with h5py.File(write(tmp_path / "in.h5", **JOB), "a") as file:
            file.create_dataset("position", data=values, chunks=chunks, compression=1)
        start = os.times().children_user
        outcome = cpu("in.h5", "--check", "--max-memory", "100G")
        assert outcome.code == 0, outcome.err
        seconds.append(os.times().children_user - start)
    assert seconds[1] < 2.5 * seconds[0]


HUGE_CHUNK = {"chunks": (10**8, 3), "maxshape": (None, 3), "compression": "gzip"}
IMPOSSIBLE = {
    "beyond the cap": ("position", {"shape": (4 * 10**7, 3), "chunks": (1000, 3)}, ["bodies need"]),
    "rows": ("position", {"shape": (10**13, 3), "chunks": (10, 3)}, ["bodies need"]),
    "values": ("position", {"shape": (2**60, 3), "chunks": (10, 3)}, ["2^48"]),
    "chunk": ("position", {"shape": (7, 3), **HUGE_CHUNK}, ["chunks of 2.2"]),
    "full chunk": ("position", {"shape": (10**8, 3), **HUGE_CHUNK}, ["chunks of 2.2", "memory"]),
    "parameter": ("dt", {"shape": (10**12,), "chunks": (10,)}, ["too many"]),
    "parameter's chunk": ("dt", {"shape": (1, 1), **HUGE_CHUNK}, ["chunks of 2.2"]),
    "text": ("title", {"shape": (1000,), "dtype": "S1000000000", "chunks": (1,)}, ["longer than"]),
}


@pytest.mark.parametrize("case", IMPOSSIBLE)
def test_impossible_datasets_are_refused_in_little_memory(cpu, tmp_path, case):
    name, layout, words = IMPOSSIBLE[case]
    with h5py.File(write(tmp_path / "in.h5", **JOB), "a") as file:
        file.create_dataset(name, **{"dtype": "f8"} | layout)
    assert (tmp_path / "in.h5").stat().st_size < 10_000
    cpu("in.h5", prefix=CAPPED).assert_error("in.h5", name, *words)


@pytest.mark.parametrize("rows", [2**27, 2**40])
def test_an_attribute_that_overstates_its_size(cpu, tmp_path, rows):
    with h5py.File(path := write(tmp_path / "in.h5", **JOB), "a") as file:
        file.attrs["position"] = np.zeros((77, 3))
    before, after = (np.array([size, 3], "<u8").tobytes() for size in (77, rows))
    assert before in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(before, after))
    cpu("in.h5", prefix=CAPPED).assert_error("in.h5")


@pytest.mark.parametrize("seed", range(3))
def test_a_changed_byte_costs_little_memory(cpu, tmp_path, seed):
    """Bytes that follow a small number are mostly the high ones of a stated size."""
    sound, chance = (ROOT / "inputs" / "figure_eight.h5").read_bytes(), random.Random(seed)
    places = [k for k in range(3, len(sound)) if sound[k - 3] and not any(sound[k - 2 : k + 1])]
    for place in [838, (863, 895, 2123)[seed], *chance.sample(places, 12)]:
        (tmp_path / "in.h5").write_bytes(sound[:place] + bytes([156]) + sound[place + 1 :])
        outcome = cpu("in.h5", "--check", prefix=["/usr/bin/time", "-f", "peak %M"])
        assert outcome.code in ((2,) if place == 838 else (0, 2)), (place, outcome.err)
        assert int(outcome.err.split()[-1]) < 200_000, place
