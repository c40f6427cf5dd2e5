"""Projection against NumPy."""

import h5py
import numpy as np
import pytest
from harness import assert_same_bits, write
from pictures import assert_picture_shows, camera_of, deposit, lightness, project

# With this camera a point (x, y, 0) lands on the screen at (x, y).
FLAT = {"workload": "project", "target": [0, 0, 0], "distance": 1, "focal": 1, "principal_point": [0, 0]}


@pytest.mark.sanitize
@pytest.mark.parametrize(("precision", "tolerance"), [("f64", 1e-12), ("f32", 2e-5)])
def test_screen_and_image_on_any_split(run, tmp_path, precision, tolerance):
    random = np.random.default_rng(3)
    points, weight = random.normal(size=(20011, 3)) + [5e5, 7e6, 0], random.lognormal(size=20011)
    camera = {"yaw": 37.0, "pitch": -112.0, "width": 61, "height": 43, "distance": 2.5, "focal": 30.0}
    path = write(
        tmp_path / "in.h5", workload="project", points=points, weight=weight, precision=precision, **camera
    )
    outcome = run(path)
    result = outcome.result
    camera = camera_of(result)
    screen = project(points, camera)
    assert result["screen"].dtype == {"f64": np.float64, "f32": np.float32}[precision]
    assert np.isnan(screen).any()
    np.testing.assert_array_equal(np.isnan(result["screen"]), np.isnan(screen))
    clear = screen[:, 2] > -2
    assert abs(result["screen"] - screen)[clear].max() < 100 * tolerance
    expected = deposit(screen, weight, camera)
    assert abs(result["image"] - expected).max() < tolerance * expected.max()
    assert_picture_shows(outcome.folder / "image.png", result["image"], camera["levels"])
    assert result["run@rate_unit"] == "points/s"
    for ranks, options in (
        (3, ["--max-memory", "141K"]),
        (2, ["--threads", 3]),
        (1, ["--max-memory", "118K"]),
    ):
        other = run(path, *options, ranks=ranks)
        assert_same_bits(other.result, result)
        assert (other.folder / "image.png").read_bytes() == (outcome.folder / "image.png").read_bytes()


def test_one_point_is_shared_among_four_pixels(run, tmp_path):
    image = run(write(tmp_path / "in.h5", **FLAT, points=[[6.8, 4, 0]], width=12, height=9), ranks=2).result[
        "image"
    ]
    expected = np.zeros((9, 12))
    expected[3:5, 6:8] = 0.7 * 0.5, 0.3 * 0.5
    np.testing.assert_allclose(image, expected, rtol=0, atol=1e-15)


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_nothing_wraps_into_the_picture(run, tmp_path, precision):
    behind = [[-2, -2, -2], [0, 0, -1], [2, 2, -1]]
    outside = [[-0.5, 2, 0], [2, 4.5, 0], [2**32 + 2, 2, 0], [-(2**31), 2, 0], [1e30, 1e30, -1 + 1e-7]]
    path = write(tmp_path / "in.h5", **FLAT, points=[*behind, *outside, [0, 4, 0]], width=4, height=4)
    result = run(path, precision=precision).result
    assert np.isnan(result["screen"][:3, :2]).all()
    assert list(result["screen"][:3, 2]) == [-2, -1, -1]
    assert result["image"].sum() == result["image"][3, 0] == 0.25


def test_light_weights_survive_beside_heavy_and_negative_ones(run, tmp_path):
    points, weight = [[0.5, 0.5, 0], [1.5, 0.5, 0], [2.5, 0.5, 0], [2.5, 0.5, 0]], [2e30, 1e-3, 5, -7]
    result = run(write(tmp_path / "in.h5", **FLAT, points=points, weight=weight, width=3, height=1)).result
    np.testing.assert_allclose(result["image"], [[2e30, 1e-3, -2]], rtol=1e-14)


@pytest.mark.parametrize("seed", range(6))
def test_what_is_not_given_frames_all_the_data(cpu, tmp_path, seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(500, 3)) * 10.0 ** random.uniform(-3, 3, 3) + 100 * random.normal(size=3)
    given = [
        {},
        {"focal": 300.0},
        {"distance": 1e5},
        {"target": [0, 0, 0]},
        {"principal_point": [20, 70]},
        {},
    ][seed]
    angles = {"yaw": random.uniform(-180, 180), "pitch": random.uniform(-90, 90)}
    path = write(
        tmp_path / "in.h5", workload="project", points=points, width=120, height=90, **angles, **given
    )
    result = cpu(path, ranks=2).result
    assert result["image"].sum() == pytest.approx(500, rel=1e-13)
    assert (abs(result["screen"][:, :2] - result["@principal_point"]) / [60, 45]).max() > 0.1


@pytest.mark.leaks
def test_no_points_and_one_point(cpu, tmp_path):
    none = cpu(
        write(tmp_path / "in.h5", workload="project", points=np.zeros((0, 3)), width=1, height=2), ranks=2
    ).result
    assert (none["screen"].shape, none["image"].tolist()) == ((0, 3), [[0], [0]])
    assert cpu(workload="project", points="1,2,3").result["image"].sum() == 1


@pytest.mark.parametrize("change", [{}, {"weight": -1}, {"distance": -10}])
def test_a_black_picture_gets_a_warning(cpu, change):
    outcome = cpu(workload="project", points="1,2,3", **change)
    assert (outcome.code, ["black" in line for line in outcome.lines("warning")]) == (0, [True] * len(change))


def test_the_colour_map_rises_steadily(cpu, tmp_path):
    ramp = np.arange(64)
    points = np.column_stack([ramp + 0.5, 0 * ramp + 0.5, 0 * ramp])
    path = write(
        tmp_path / "in.h5", **FLAT, points=points, weight=2.0**ramp, width=64, height=1, levels=[1, 2.0**63]
    )
    steps = np.diff(lightness(cpu(path).folder / "image.png")[0])
    assert steps[8:].min() > 0.008
    assert steps.min() >= 0
    assert steps.max() < 0.025


def test_bad_jobs_write_nothing(cpu, tmp_path):
    points = np.ones((5000, 3))
    points[4990, 1] = np.nan
    cpu(write(tmp_path / "in.h5", **FLAT, points=points), "--max-memory", "11M", ranks=2).assert_error(
        "points", "row 4990"
    )
    job = {"workload": "project", "points": "1,2,3"}
    cpu(**job, target="1,2").assert_error("target", "3 numbers")
    cpu(**job, levels="2,1").assert_error("levels")
    cpu(**job, width=0).assert_error("width")
    cpu(**job, distance=1e39, precision="f32").assert_error("f32")
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("points", (10**13, 3), "f4", chunks=(1000, 3))
    cpu("in.h5", workload="project").assert_error("points", "disk")
    assert [path.name for path in tmp_path.iterdir()] == ["in.h5"]
