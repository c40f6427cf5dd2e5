"""Comoving and periodic snapshots of other codes as inputs, and ours in their readers."""

import numpy as np
import pytest
from cosmos import nearest, universe
from formats import gadget, save
from harness import read, saved
from test_gadget_input import snapshot

MPC, SUNS, H = 3.0856775814913673e24, 1.98841e43, 0.7
SWIFT_SOFTENING = "{} DM softening length (Plummer equivalent) [internal units]"
COSMOLOGY = {"omega_matter": 0.3, "omega_lambda": 0.6, "hubble": H}
SETTINGS = {"softening": 0.2, "physical_softening_after": 0.3, "dt": 0.05, "eta": 0.02}


def as_gadget4(state, length=1e3):
    parameters = {"ComovingIntegrationOn": 1, "Omega0": 0.3, "OmegaLambda": 0.6, "HubbleParam": H}
    parameters |= {"UnitLength_in_cm": MPC / length, "UnitMass_in_g": SUNS, "UnitVelocity_in_cm_per_s": 1e5}
    parameters |= {"Hubble": 100 / length, "ErrTolIntAccuracy": 0.02, "MaxSizeTimestep": 0.05}
    parameters |= {"SofteningComovingClass0": 0.2 * length, "SofteningMaxPhysClass0": 0.06 * length}
    header = {"Time": 0.25, "Redshift": 3.0, "BoxSize": 20 * length, "MassTable": [0, state["mass"][0]]}
    groups = {"Parameters": parameters | {"SofteningClassOfPartType1": 0}, "Config": {"PERIODIC": ""}}
    return (
        {"Coordinates": state["position"] * length, "Velocities": state["velocity"]},
        groups,
        header,
        length,
    )


def as_swift(state):
    units = {
        "Unit length in cgs (U_L)": [MPC],
        "Unit mass in cgs (U_M)": [SUNS],
        "Unit time in cgs (U_t)": [MPC / 1e5],
    }
    cosmology = {
        "Cosmological run": [1],
        "Omega_cdm": [0.25],
        "Omega_b": [0.05],
        "Omega_lambda": [0.6],
        "h": [H],
    }
    scheme = {
        SWIFT_SOFTENING.format("Comoving"): [0.2 / H],
        SWIFT_SOFTENING.format("Maximal physical"): [0.06 / H],
    }
    groups = {
        "Units": units,
        "Cosmology": cosmology | {"w_0": [-1.0], "w_a": [0.0]},
        "GravityScheme": scheme | {"Time integration eta": [0.02]},
        "Parameters": {
            "InitialConditions:periodic": np.bytes_("1"),
            "TimeIntegration:dt_max": np.bytes_("0.05"),
        },
    }
    fields = {
        "Coordinates": state["position"] / H,
        "Velocities": state["velocity"] / 2,
        "Masses": state["mass"] / H,
    }
    return (
        fields,
        groups,
        {"Time": [0.002], "Scale-factor": [0.25], "Redshift": [3.0], "BoxSize": [20 / H] * 3},
        1 / H,
    )


@pytest.fixture
def start(cpu):
    return cpu(**universe(8, 20, time=0.25, **COSMOLOGY, **SETTINGS)).folder / "result.h5"


@pytest.mark.parametrize("layout", [as_gadget4, as_swift])
def test_a_snapshot_goes_on_with_its_own_parameters(cpu, tmp_path, start, layout):
    fields, groups, header, length = layout(read(start))
    outcome = cpu(snapshot(tmp_path / "s.hdf5", {1: fields}, groups, **header), t_end=0.4)
    result, expected = outcome.result, cpu(start, t_end=0.4).result
    assert not outcome.lines("warning")
    for name in *COSMOLOGY, "physical_softening_after", "dt", "eta", "step", "time":
        assert result[f"@{name}"] == pytest.approx(expected[f"@{name}"])
    assert result["@box"] * result["@units"][0] == pytest.approx(20 * MPC)
    assert np.median(abs(nearest(result["position"] / length - expected["position"], 20))) < 1e-4
    assert np.median(abs(result["velocity"] - expected["velocity"])) < 0.1


def test_a_binary_snapshot_tells_its_units_by_its_masses(cpu, tmp_path, start):
    state = read(start)
    bodies = {name: state[name] for name in ("velocity", "mass", "id", "type")}
    bodies["position"] = state["position"] * 1e3
    save(tmp_path, "ics", gadget(bodies, time=0.25, redshift=3, box=2e4, matter=0.3, vacuum=0.6))
    got = saved(cpu, "ics", t_end=1)
    assert [got["@G"], got["@box"], got["@omega_lambda"]] == pytest.approx([43009.2, 2e4, 0.6], rel=1e-5)


def test_bodies_from_a_result_keep_its_universe(cpu, start):
    got = saved(cpu, workload="nbody", bodies=start)
    assert [got[f"@{name}"] for name in (*COSMOLOGY, "box", "time")] == [*COSMOLOGY.values(), 20, 0.25]
    assert "@box" not in saved(cpu, workload="nbody", bodies=start, comoving="false")


@pytest.mark.parametrize(
    ("groups", "periodic"),
    [
        ({"Config": {"PERIODIC": "", "SELFGRAVITY": ""}}, True),
        ({"Config": {"SELFGRAVITY": ""}}, False),
        ({"Parameters": {"PeriodicBoundariesOn": 1}}, True),
        ({"Parameters": {"PeriodicBoundariesOn": 1}, "Config": {"GRAVITY_NOT_PERIODIC": ""}}, False),
        ({"Parameters": {"InitialConditions:periodic": "1"}}, True),
        ({}, False),
    ],
    ids=str,
)
def test_a_plain_snapshot_is_periodic_if_it_says_so(cpu, tmp_path, groups, periodic):
    path = snapshot(tmp_path / "s.hdf5", groups=groups, BoxSize=9.0)
    assert saved(cpu, path, G=1).get("@box") == (9 if periodic else None)
    assert "@box" not in saved(cpu, path, G=1, box=0)


def test_what_cannot_go_on_is_refused_but_can_be_analysed(cpu, tmp_path, start):
    fields, groups, header, _ = as_swift(read(start))
    cpu(snapshot(tmp_path / "a.hdf5", {1: fields}, groups, **header | {"BoxSize": [1, 1, 2.0]})).assert_error(
        "sides"
    )
    groups["Cosmology"]["w_0"] = [-0.9]
    path = snapshot(tmp_path / "b.hdf5", {1: fields}, groups, **header)
    cpu(path, t_end=1).assert_error("w other than -1")
    assert "halo" in cpu(path, linking_length=0.2).result
    assert "halo" in cpu(tmp_path / "a.hdf5", linking_length=0.2, box=0).result


def test_a_header_without_units_keeps_its_h(cpu, tmp_path, start):
    fields, _, header, _ = as_gadget4(read(start))
    path = snapshot(tmp_path / "s.hdf5", {1: fields}, **header, Omega0=0.3, OmegaLambda=0.6, HubbleParam=H)
    assert cpu(path).result["Header@HubbleParam"] == H


@pytest.mark.peers
def test_yt_and_pynbody_read_the_redshift_the_box_and_the_units(start):
    state, first, second = read(start), *(pytest.importorskip(name).load(start) for name in ("pynbody", "yt"))
    data = second.all_data()
    assert [first.properties["z"], second.current_redshift] == pytest.approx([3, 3])
    assert [first.properties["omegaM0"], second.omega_matter] == [0.3, 0.3]
    assert [first.properties["h"], second.hubble_constant] == [H, H]
    boxes = [first.properties["boxsize"].in_units("cm", a=0.25, h=H), second.domain_width[0].in_units("cm").d]
    assert boxes == pytest.approx([20 * MPC * 0.25 / H] * 2, rel=1e-5)
    for ours, short, long, unit, size in (
        ("position", "pos", "Coordinates", "cm", MPC * 0.25 / H),
        ("mass", "mass", "Masses", "g", SUNS / H),
        ("velocity", "vel", "Velocities", "cm * s**-1", 1e5 / 2),
    ):
        expected = abs(state[ours]).sum() * size
        assert abs(first[short].in_units(unit.replace(" *", "", 1)).view(np.ndarray)).sum() == pytest.approx(
            expected, rel=1e-5
        )
        assert abs(data["PartType1", long].in_units(unit).d).sum() == pytest.approx(expected, rel=1e-5)
