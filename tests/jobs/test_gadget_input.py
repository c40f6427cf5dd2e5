"""Snapshots with the layouts of GADGET, AREPO, GIZMO and SWIFT, as inputs."""

import shutil

import h5py
import numpy as np
import pytest
from gravity import cloud, direct_sum
from harness import read, write

KPC, MASS_UNIT, KM_S = 3.085678e21, 1.989e43, 1e5
UNITS = {"UnitLength_in_cm": KPC, "UnitMass_in_g": MASS_UNIT, "UnitVelocity_in_cm_per_s": KM_S}
GALACTIC_G = 6.6738e-8 * MASS_UNIT / (KPC * KM_S**2)
DEFAULT_COSMOLOGY = {"Omega0": 0.3, "OmegaLambda": 0.7, "HubbleParam": 0.7, "BoxSize": 100.0}


def particles(count, seed=0, **changes):
    random = np.random.default_rng(seed)
    fields = {
        "Coordinates": random.normal(size=(count, 3)),
        "Velocities": random.normal(size=(count, 3)).astype("f4"),
        "Masses": random.uniform(1, 2, count),
        "ParticleIDs": random.integers(2**62, size=count, dtype="u8"),
    }
    return {name: value for name, value in (fields | changes).items() if value is not None}


def snapshot(path, types=None, groups=None, count_type="i4", **header):
    types = {1: particles(4)} if types is None else types
    counts = np.zeros(max([2, *types]) + 1, count_type)
    with h5py.File(path, "w") as file:
        for kind, fields in types.items():
            counts[kind] = len(fields.get("Coordinates", ()))
            file.create_group(f"PartType{kind}").update(fields)
        file.create_group("Header").attrs.update({"NumPart_ThisFile": counts, "Time": 0.0} | header)
        for name, attributes in (groups or {}).items():
            file.require_group(name).attrs.update(attributes)
    return path


def example(folder, ending=".hdf5"):
    header = {"NumFilesPerSnapshot": 2, "MassTable": [0, 0.5, 0, 0, 0, 0], "Time": 2.5}
    header |= {"NumPart_Total": [0, 2, 0, 0, 1, 0], **UNITS}
    snapshot(folder / f"snap.0{ending}", {1: particles(2, Masses=None)}, **header)
    snapshot(folder / f"snap.1{ending}", {4: particles(1, 1, Masses=[3.0])}, **header)


def saved(cpu, *arguments, **parameters):
    outcome = cpu(*arguments, "--save-input", "saved.h5", "--overwrite", **parameters)
    assert outcome.code == 0, outcome.err
    return read(cpu.place / "saved.h5")


@pytest.mark.sanitize
@pytest.mark.parametrize(("named", "ending", "ranks"), [(0, ".hdf5", 1), (1, "", 4)])
def test_any_piece_reads_all(cpu, tmp_path, named, ending, ranks):
    example(tmp_path, ending)
    outcome = cpu(f"snap.{named}{ending}", ranks=ranks)
    result = outcome.result
    assert not outcome.lines("warning")
    assert list(result["mass"]) == [0.5, 0.5, 3]
    assert list(result["type"]) == [1, 1, 4]
    assert result["@time"] == 2.5
    expected, _ = direct_sum(result["position"], result["mass"], constant=GALACTIC_G)
    np.testing.assert_allclose(result["acceleration"], expected.astype(float), rtol=1e-12)


@pytest.mark.sanitize
@pytest.mark.parametrize("seed", range(3))
def test_any_split_gives_the_same_rows(cpu, tmp_path, seed):
    random = np.random.default_rng(seed)
    kinds = sorted({0, 63, *map(int, random.integers(64, size=3))})
    whole = {kind: particles(random.integers(1, 30), seed + kind) for kind in kinds}
    table = np.zeros(64 + 10 * seed)
    table[kinds[1]] = 0.25
    whole[kinds[1]]["Masses"][:] = 0.25
    files = int(random.integers(2, 13))
    owner = {kind: np.sort(random.integers(files, size=len(whole[kind]["Masses"]))) for kind in kinds}
    for piece in range(files):
        types = {
            kind: {name: value[owner[kind] == piece] for name, value in whole[kind].items()} for kind in kinds
        }
        del types[kinds[1]]["Masses"]
        header = {"MassTable": table, "NumFilesPerSnapshot": [float(files)], "Time": [1.5]}
        snapshot(tmp_path / f"s.{piece}.hdf5", types, count_type=["f4", ">u8", "i2"][seed], **header)
    got = saved(cpu, workload="nbody", bodies=f"s.{files - 1}.hdf5", G=1, ranks=seed + 1)
    names = {"position": "Coordinates", "velocity": "Velocities", "mass": "Masses", "id": "ParticleIDs"}
    for ours, theirs in names.items():
        assert got[ours].tolist() == np.concatenate([whole[kind][theirs] for kind in kinds]).tolist()
    assert list(got["type"]) == [kind for kind in kinds for _ in owner[kind]]


def swift_units(length, mass, time):
    names = ["Unit length in cgs (U_L)", "Unit mass in cgs (U_M)", "Unit time in cgs (U_t)"]
    return {name: [value] for name, value in zip(names, (length, mass, time), strict=True)}


CODES = {
    "GADGET-4": ({"Parameters": UNITS | {"GravityConstantInternal": 0.0}}, GALACTIC_G),
    "AREPO with its own G": ({"Header": UNITS, "Parameters": {"GravityConstantInternal": 1.0}}, 1),
    "GIZMO": ({"Header": {"Gravitational_Constant_In_Code_Inits": 43007.1}}, 43007.1),
    "GIZMO units": (
        {"Header": {"UnitLength_In_CGS": KPC, "UnitMass_In_CGS": MASS_UNIT, "UnitVelocity_In_CGS": KM_S}},
        GALACTIC_G,
    ),
    "SWIFT units": ({"Units": swift_units(KPC, MASS_UNIT, KPC / KM_S)}, GALACTIC_G * 6.6743 / 6.6738),
    "SWIFT in other units than it ran in": (
        {
            "Units": swift_units(2, 3, 5),
            "InternalCodeUnits": swift_units(1, 1, 1),
            "PhysicalConstants/InternalUnits": {"newton_G": [7.0]},
            "PhysicalConstants/CGS": {"newton_G": [6.6743e-8]},
        },
        7 * 3 * 5**2 / 2**3,
    ),
}


@pytest.mark.parametrize("code", CODES)
def test_gravity_comes_from_the_units(cpu, tmp_path, code):
    groups, expected = CODES[code]
    assert saved(cpu, snapshot(tmp_path / "s.hdf5", groups=groups))["@G"] == pytest.approx(expected, 1e-12)


def test_what_must_be_given(cpu, tmp_path):
    path = snapshot(tmp_path / "s.hdf5", Time=5.0)
    cpu(path).assert_error("s.hdf5", "units", "G=")
    cpu(path, G=1, dt=1, t_end=6).assert_error("softening", "s.hdf5")
    assert cpu(path, G=1, dt=1e-3, steps=2, softening=0).result["@time"] == pytest.approx(5.002)


def test_the_job_outranks_the_file(cpu, tmp_path):
    path = snapshot(tmp_path / "s.hdf5", {1: particles(4, Masses=None, ParticleIDs=None)}, Time=5.0, **UNITS)
    got = saved(cpu, path, G=2, time=1, mass=7, type=3)
    assert (got["@G"], got["@time"]) == (2, 1)
    assert [list(got[name]) for name in ("mass", "type", "id")] == [[7] * 4, [3] * 4, [0, 1, 2, 3]]


COSMOLOGY = {
    "GADGET-2": ({"Header": {"Time": 0.25, "Redshift": 3.0}}, "Redshift is 3"),
    "GADGET-2 today": ({"Header": DEFAULT_COSMOLOGY | {"Time": 1.0, "Redshift": 0.0}}, "Time is 1"),
    "AREPO": ({"Parameters": {"ComovingIntegrationOn": 1}}, "ComovingIntegrationOn"),
    "SWIFT": ({"Cosmology": {"Cosmological run": [1]}}, "Cosmological run"),
    "defaults": ({"Header": DEFAULT_COSMOLOGY | {"Time": 0.5, "Redshift": 0.0}}, None),
    "at time 1": ({"Header": {"Time": 1.0, "Redshift": 0.0, "Omega0": 0.0, "BoxSize": 9.0}}, None),
    "flag off": (
        {
            "Header": DEFAULT_COSMOLOGY | {"Time": [1.0], "Redshift": [0.0], "Scale-factor": [1.0]},
            "Cosmology": {"Cosmological run": [0]},
        },
        None,
    ),
}


@pytest.mark.parametrize("case", COSMOLOGY)
def test_which_snapshots_are_comoving(cpu, tmp_path, case):
    groups, reason = COSMOLOGY[case]
    path = snapshot(tmp_path / "s.hdf5", groups=groups)
    if reason:
        assert reason in cpu(path, G=1).err
        assert "@omega_matter" not in saved(cpu, path, G=1, comoving="false")
    else:
        assert "@omega_matter" not in saved(cpu, path, G=1)


FAULTS = {
    "no masses": ({1: particles(4, Masses=None)}, {}, ["PartType1/Masses", "MassTable"]),
    "some velocities": ({1: particles(4), 2: particles(2, Velocities=None)}, {}, ["PartType2/Velocities"]),
    "short": ({1: particles(4, Masses=[1.0, 2.0])}, {}, ["PartType1/Masses", "2 rows", "4"]),
    "nan": ({0: particles(2), 1: particles(2, Masses=[1, np.nan])}, {}, ["PartType1/Masses", "NaN in row 1"]),
    "count": (None, {"NumPart_ThisFile": [0, 5, 0]}, ["NumPart_ThisFile", "5", "4 rows"]),
    "absent type": (None, {"NumPart_ThisFile": [0, 4, 2]}, ["PartType2/Coordinates", "missing"]),
    "type": ({64: particles(1)}, {}, ["above 63"]),
    "empty": ({}, {}, ["no rows"]),
    "unnumbered": (None, {"NumFilesPerSnapshot": 2}, ["one of 2 files", "NAME.0.hdf5"]),
    "time": (None, {"Time": np.inf}, ["time", "finite"]),
}


@pytest.mark.parametrize("case", FAULTS)
def test_faults(cpu, tmp_path, case):
    types, header, words = FAULTS[case]
    cpu(snapshot(tmp_path / "s.hdf5", types, **header), G=1).assert_error("s.hdf5", *words)


def test_pieces_must_all_be_there_and_belong_together(cpu, tmp_path):
    example(tmp_path)
    cpu("snap.0.hdf5", "--save-input", "snap.1.hdf5", "--overwrite").assert_error("snap.1.hdf5", "an input")
    shutil.copy(tmp_path / "snap.0.hdf5", tmp_path / "snap.1.hdf5")
    cpu("snap.0.hdf5").assert_error("NumPart_Total has 2 of type 1", "4 were found")
    snapshot(tmp_path / "snap.1.hdf5", NumFilesPerSnapshot=2, Time=9.0)
    cpu("snap.0.hdf5").assert_error("snap.1.hdf5", "Time differs")
    (tmp_path / "snap.1.hdf5").unlink()
    cpu("snap.0.hdf5", ranks=2).assert_error("snap.1.hdf5", "No such file", "2 files")


def test_many_pieces_need_few_descriptors(cpu, tmp_path):
    first = snapshot(tmp_path / "s.0.hdf5", {1: particles(2)}, NumFilesPerSnapshot=2000)
    for piece in range(1, 2000):
        shutil.copyfile(first, tmp_path / f"s.{piece}.hdf5")
    got = saved(cpu, "s.1234.hdf5", G=1, prefix=["prlimit", "--nofile=100"])
    assert np.array_equal(got["position"], np.tile(particles(2)["Coordinates"], (2000, 1)))


def test_impossible_snapshots_are_refused_in_little_memory(cpu, tmp_path):
    capped = ["prlimit", f"--as={2**31}"]
    path = snapshot(tmp_path / "s.0.hdf5", {}, NumPart_ThisFile=[0, 10**13], MassTable=[0, 1.0])
    with h5py.File(path, "a") as file:
        file.create_dataset("PartType1/Coordinates", (10**13, 3), "f4", chunks=(100, 3))
    cpu(path, G=1, prefix=capped).assert_error("s.0.hdf5", "10000000000000 bodies need")
    cpu(snapshot(path, NumFilesPerSnapshot=2 * 10**9), G=1, prefix=capped).assert_error("s.1.hdf5")


def test_an_old_result_gives_its_root(cpu, tmp_path):
    bodies = cloud(9) | {"id": np.arange(9)[::-1], "type": np.arange(9) % 3, "G": 3.0, "time": 0.75}
    old = cpu(write(tmp_path / "in.h5", **bodies)).folder / "result.h5"
    with h5py.File(old, "a") as file:
        file.require_group("Header").attrs.update(UNITS | {"Time": 9.0})
        file.require_group("PartType7").update(particles(2))
    got = saved(cpu, workload="nbody", bodies=old, ranks=2)
    assert (got["@G"], got["@time"]) == (3, 0.75)
    for name in ("position", "velocity", "mass", "id", "type"):
        assert np.array_equal(got[name], bodies[name])


def test_start_up_tells_of_g_and_of_gas(cpu, tmp_path):
    told = cpu(snapshot(tmp_path / "s.hdf5", {0: particles(3), 1: particles(2, 1)}, **UNITS)).err
    assert "G = 43018.7084, from the units, with GADGET-4's constant" in told
    assert "gas of PartType0 (3 particles) moves as collisionless" in told
    told = cpu(snapshot(tmp_path / "s.hdf5", **UNITS), G=2).err
    assert "G = 2, as given" in told
    assert "gas" not in told


def test_units_reach_every_output(cpu, tmp_path):
    solar = {"UnitLength_in_cm": KPC / 1000, "UnitMass_in_g": 1.989e33, "UnitVelocity_in_cm_per_s": KM_S}
    path = snapshot(tmp_path / "s.hdf5", groups={"Parameters": solar})
    job = {"softening": 1, "dt": 0.01, "steps": 4, "snapshot_every": 2}
    assert cpu(path, "-o", "run", "--max-walltime", "0s", **job).code == 75
    outputs = [read(tmp_path / "run/checkpoint.h5"), cpu("run/checkpoint.h5").result]
    outputs += [cpu(path, "-o", "run", "--resume", **job).result, read(tmp_path / "run/snapshot_0001.h5")]
    saved(cpu, path, **job)
    outputs += [cpu("saved.h5").result, cpu(workload="nbody", bodies="run/result.h5").result]
    for output in outputs:
        for group in ("Header", "Units"):
            for name, value in (solar | {"UnitTime_in_s": KPC / 1000 / KM_S}).items():
                assert output[f"{group}@{name}"] == value


def test_given_units_set_g(cpu, tmp_path):
    result = cpu(write(tmp_path / "in.h5", **cloud(3)), units="100,1000,100").result
    assert result["@G"] == pytest.approx(6.6743e-11)
    assert result["Units@UnitTime_in_s"] == 1


def test_units_come_with_an_array_from_their_file(cpu, tmp_path):
    snapshot(tmp_path / "s.hdf5", **UNITS)
    result = cpu(workload="nbody", position="s.hdf5:/PartType1/Coordinates", mass=1).result
    assert (result["@G"], result["Units@UnitMass_in_g"]) == (pytest.approx(GALACTIC_G), MASS_UNIT)
    plain = cpu(workload="nbody", generate="sphere", count=5).folder / "result.h5"
    again = cpu(workload="nbody", position=f"{plain}:/position", mass=1).result
    assert (again["@G"], "@units" in again) == (1, False)
    cpu(workload="nbody", generate="sphere", count=5, units="1,1,1").assert_error("generate", "G=1")


def test_a_dataset_of_masses_outranks_the_table(cpu, tmp_path):
    outcome = cpu(
        snapshot(tmp_path / "s.hdf5", {1: particles(2, Masses=[5, 0.01])}, MassTable=[1.0] * 6), G=1
    )
    assert outcome.result["mass"].tolist() == [5, 0.01]
    assert "MassTable is not used" in outcome.lines("warning")[0]
    assert "Read mass from PartType1/Masses of " in outcome.err
