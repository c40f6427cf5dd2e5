"""Where a field can come from, and what is refused."""

import h5py
import numpy as np
import pytest
from fourier import assert_right, noise, solve
from harness import case, write


@pytest.mark.sanitize
@pytest.mark.leaks
def test_a_compressed_field_in_another_file(cpu, tmp_path):
    field = noise([9, 10, 7, 3], ">f4")
    with h5py.File(tmp_path / "run.h5", "w") as file:
        file.create_dataset(
            "fluid/velocity", data=field, chunks=(4, 3, 7, 2), compression="gzip", shuffle=True
        )
    outcome = cpu(workload="fft", field="run.h5:/fluid/velocity", axes="0,1,2", operation="spectrum", ranks=2)
    assert_right(outcome.result, field, "spectrum", [0, 1, 2])


def test_a_chunked_field_is_streamed(cpu, tmp_path):
    field = noise([40, 5000], "c8")
    field[:, 1400:2800] = 0
    with h5py.File(tmp_path / "in.h5", "w") as file:
        stored = file.create_dataset("field", field.shape, field.dtype, chunks=(7, 700))
        stored[:, :1400], stored[:, 2800:] = field[:, :1400], field[:, 2800:]
    result = cpu("in.h5", "--max-memory", "500K", workload="fft", axes=0, precision="f64", ranks=2).result
    assert_right(result, field, axes=[0], precision="f64")


def test_tables_and_lists(cpu, tmp_path):
    values = noise([12, 3])
    np.savetxt(tmp_path / "log.csv", values, delimiter=",", header="t,u,v", comments="")
    assert_right(cpu(workload="fft", field="log.csv:v", ranks=2).result, values[:, 2])
    result = cpu(workload="fft", field="log.csv:u,v", axes=0, operation="real_forward").result
    assert_right(result, values[:, 1:], "real_forward", [0])
    assert_right(cpu(workload="fft", field="1,2,3,4,5").result, np.arange(1.0, 6))


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("2", np.s_[2]),
        ("-1,1:5,:,::3", np.s_[-1, 1:5, :, ::3]),
        ("::2, 3, -4:", np.s_[::2, 3, -4:]),
        (":,:,1:2,0", np.s_[:, :, 1:2, 0]),
    ],
)
def test_datasets_are_stacked_and_selected_from(cpu, tmp_path, text, index):
    """What is left out may have gaps."""
    parts = np.full((2, 4, 6, 5, 8), np.nan, "f4")
    wanted = parts[(slice(None), *np.index_exp[index])]
    wanted[...] = noise(wanted.shape)
    write(tmp_path / "run.h5", u=parts[0], v=parts[1])
    job = {"workload": "fft", "field": "run.h5:u,v", "select": text}
    assert_right(cpu(**job, ranks=3).result, wanted, axes=[1, 2, 3])
    assert cpu("--save-input", "saved.h5", **job).code == 0
    assert_right(cpu("saved.h5").result, wanted, axes=[1, 2, 3])


def test_unlike_datasets_are_not_stacked(cpu, tmp_path):
    write(tmp_path / "run.h5", u=np.ones(4), v=np.ones(5), w=np.ones(4) * 1j)
    for names, words in {
        "u,v": ["[4]", "[5]"],
        "u,w": ["complex"],
        "u,x": ["no dataset x"],
        "u,": ["empty"],
    }.items():
        cpu(workload="fft", field=f"run.h5:{names}").assert_error(*words)


def test_matlab_axes_are_as_h5py_shows_them(cpu, tmp_path):
    field = noise([4, 6])
    with h5py.File(tmp_path / "in.mat", "w", userblock_size=512) as file:
        file["field"] = field.view([("real", "f8"), ("imag", "f8")])
        file["field"].attrs["MATLAB_class"] = np.bytes_("double")
    with open(tmp_path / "in.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert_right(cpu("in.mat", workload="fft", axes=0).result, field.view(complex), axes=[0])


def test_a_saved_input_stands_alone(cpu, tmp_path):
    field, job = noise([5, 6, 4], "c8"), {"operation": "real_inverse", "length": 7, "norm": "ortho"}
    data = write(tmp_path / "data.h5", modes=field)
    saving = cpu(
        "--save-input", "saved.h5", workload="fft", field="data.h5:modes", axes="-2,-1", **job, ranks=3
    )
    assert saving.code == 0, saving.err
    data.unlink()
    outcome = cpu("saved.h5")
    assert not outcome.lines("warning")
    assert_right(outcome.result, field, axes=[1, 2], **job)


def test_saved_noise_is_the_same_noise(cpu):
    job = {"workload": "fft", "generate": "noise", "shape": "6,5", "seed": 3}
    assert cpu("--save-input", "saved.h5", **job).code == 0
    assert_right(cpu("saved.h5").result, np.fft.ifftn(cpu(**job).result["transform"]))


def test_what_is_ignored_gets_a_warning(cpu):
    job = {"workload": "fft", "field": "1,2,3,4"}
    for given, users in (
        (
            {"length": 4, "box": 2, "seed": 1},
            {"length": "real_inverse", "box": "poisson", "seed": "generate"},
        ),
        ({"operation": "poisson", "norm": "ortho", "shape": 4}, {"norm": "forward", "shape": "generate"}),
    ):
        warnings = cpu(**job, **given).lines("warning")
        assert len(warnings) == len(users)
        for name, user in users.items():
            assert any(f"{name} is ignored" in line and user in line for line in warnings), warnings


CUBE = np.ones((4, 3, 2))
RANDOM = {"operation": "random_field", "shape": [8]}
REFUSED = {
    "no field": ({}, ["field"]),
    "two fields": ({"field": CUBE, "generate": "noise", "shape": [4]}, ["field", "generate"]),
    "no shape": ({"generate": "noise"}, ["shape"]),
    "empty shape": ({"generate": "noise", "shape": [4, 0]}, ["shape"]),
    "shape past 64 bits": ({"generate": "noise", "shape": [2**22] * 3}, ["shape"]),
    "no values": ({"field": np.ones((3, 0))}, ["field"]),
    "scalar": ({"field": 2.0}, ["field"]),
    "four axes by default": ({"field": np.ones((2, 2, 2, 2))}, ["axes"]),
    "four axes": ({"field": np.ones((2, 2, 2, 2)), "axes": [0, 1, 2, 3]}, ["axes"]),
    "no second field": ({"field": CUBE, "operation": "cross_spectrum"}, ["second_field"]),
    "unlike fields": (
        {"field": CUBE, "second_field": CUBE.T, "operation": "cross_spectrum"},
        ["[4,3,2]", "[2,3,4]"],
    ),
    "no components": ({"field": np.ones((4, 4, 4)), "operation": "energy_spectrum"}, ["2 or 3 components"]),
    "components twice": (
        {"field": np.ones((2, 4, 2)), "operation": "energy_spectrum"},
        ["ambiguous", "axes"],
    ),
    "complex velocity": ({"field": CUBE * 1j, "operation": "energy_spectrum"}, ["complex"]),
    "one axis for two": (
        {"field": CUBE, "operation": "energy_spectrum", "component_axes": [1, 1]},
        ["twice"],
    ),
    "index too high": ({"field": CUBE, "select": ":,3"}, ["select", "axis 1", "0 to 2"]),
    "range too long": ({"field": CUBE, "select": "0:5"}, ["select", "0 to 3"]),
    "too many indices": ({"field": CUBE, "select": "0,0,:,:"}, ["select", "[4,3,2]"]),
    "one value": ({"field": CUBE, "select": "0,0,0"}, ["select", "at least one axis"]),
    "no power": ({"operation": "random_field", "shape": [8]}, ["input_power"]),
    "short table": (RANDOM | {"input_power": [[0.1, 1], [1, 1]]}, ["from 0.1 to 1", "0.785398 to 3.14159"]),
    "falling table": (RANDOM | {"input_power": [[0, 1], [9, 1], [5, 1]]}, ["row 2", "rise"]),
    "negative power": (RANDOM | {"input_power": [[0, 1], [9, -1]]}, ["input_power", "-1"]),
    "falling axes": ({"field": CUBE, "axes": [1, 0]}, ["axes"]),
    "axis too high": ({"field": CUBE, "axes": 3}, ["axes"]),
    "axis too low": ({"field": CUBE, "axes": -4}, ["axes"]),
    "half an axis": ({"field": CUBE, "axes": [0.5]}, ["axes"]),
    "complex for real": ({"field": CUBE * 1j, "operation": "real_forward"}, ["real_forward", "complex"]),
    "no length": ({"field": CUBE, "operation": "real_inverse", "length": 0}, ["length"]),
    "no default length": ({"field": np.ones((3, 1), complex), "operation": "real_inverse"}, ["length"]),
    "two sides for three": ({"field": CUBE, "operation": "poisson", "box": [1, 2]}, ["box"]),
    "flat box": ({"field": CUBE, "operation": "spectrum", "box": [1, 0, 1]}, ["box"]),
    "countless shells": ({"field": CUBE, "operation": "spectrum", "box": [1, 1e-30, 1]}, ["box"]),
}


@pytest.mark.parametrize("name", REFUSED)
def test_bad_jobs_write_nothing(cpu, tmp_path, name):
    job, words = REFUSED[name]
    cpu(write(tmp_path / "in.h5", workload="fft", **job)).assert_error(*words)
    assert [path.name for path in tmp_path.iterdir()] == ["in.h5"]


@pytest.mark.parametrize(
    ("kind", "ranks", "bad", "job"),
    [
        case("cpu", 3, np.nan, {}),
        case("standin", 2, complex(0, -np.inf), {"axes": 1}),
        case("cpu", 1, np.inf, {"operation": "spectrum"}),
        case("nccl", 2, np.nan, {"operation": "poisson"}),
    ],
)
def test_a_value_that_is_not_finite_is_named(launcher, tmp_path, kind, ranks, bad, job):
    field = np.ones((5, 7, 3), type(bad))
    field[4, 6, 2] = bad
    path = write(tmp_path / "in.h5", workload="fft", field=field, **job)
    launcher(kind)(path, ranks=ranks).assert_error("field", "[4,6,2]")
    assert list(tmp_path.iterdir()) == [path]


def test_a_bad_value_in_a_late_round_spares_the_earlier_result(cpu, tmp_path):
    field = noise([3000, 64])
    folder = solve(cpu, field=field, operation="spectrum", axes=[1]).folder
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    field[2990, 5] = np.nan
    path = write(tmp_path / "in.h5", workload="fft", field=field, axes=1)
    cpu(path, "-o", folder, "--overwrite", "--max-memory", "500K", ranks=2).assert_error("[2990,5]")
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert cpu("-o", folder, "--overwrite", workload="fft", field="1,2").code == 0
    assert [path.name for path in folder.iterdir()] == ["result.h5"]


def test_a_result_beyond_f32_asks_for_f64(device, tmp_path):
    field = np.full((8, 8), 1e37, np.float32)
    outcome = device(write(tmp_path / "in.h5", workload="fft", field=field))
    outcome.assert_error("precision=f64", code=1)
    assert not list(tmp_path.glob("*/result.h5"))
    assert_right(device("in.h5", precision="f64").result, field, precision="f64")


def test_a_failure_on_one_rank_reaches_all(launcher, tmp_path):
    path = write(tmp_path / "in.h5", workload="fft", field=noise([8, 9, 10]), operation="poisson")
    launcher("standin")(path, each=[{}, {}, {"STANDIN_FAIL_AFTER": 3}]).assert_error("told to fail", code=1)
    assert not list(tmp_path.glob("*/result.h5"))
