"""How frames smooth their points."""

import shutil

import h5py
import numpy as np
import pytest
from agents import job
from harness import ROOT, write
from pictures import assert_picture_shows, camera_of, deposit, lightness, project, smoothed

VIEW = {"frame_every": 1, "frame_width": 150, "frame_height": 100}
FLAT = {"frame_target": [0, 0, 0], "frame_distance": 1e6, "frame_focal": 1e6}  # A pixel is a unit of length.


def frame(outcome, number=0):
    return outcome.folder / f"frame_{number:04}.png"


def weights_shown(outcome):
    """Read back from the colours, to within a tenth."""
    low, high = outcome.result["@frame_levels"]
    return low * (high / low) ** lightness(frame(outcome))


def bodies(tmp_path, position, **parameters):
    parameters = {"mass": 1.0, "softening": 1.0, **VIEW, **FLAT} | parameters
    return write(tmp_path / "in.h5", workload="nbody", position=position, **parameters)


@pytest.mark.sanitize
@pytest.mark.parametrize(("width", "height", "neighbours"), [(150, 100, None), (7, 3, 300)])
def test_a_cluster_is_smoothed_as_numpy_does_it(cpu, width, height, neighbours):
    setting = {"workload": "nbody", "generate": "hernquist", "count": 2000, "softening": 0.1}
    setting |= VIEW | {"frame_width": width, "frame_height": height}
    setting |= {"frame_smoothing": neighbours} if neighbours else {}
    outcome = cpu(**setting)
    state = outcome.result
    camera = camera_of(state, "frame_")
    image = deposit(project(state["position"], camera), state["mass"], camera)
    expected = smoothed(image, (neighbours or 20) / 2000)
    assert_picture_shows(frame(outcome), expected, camera["levels"])
    assert frame(cpu(**setting, ranks=3)).read_bytes() == frame(outcome).read_bytes()


def test_an_even_sheet_loses_its_grain_and_none_of_its_weight(cpu, tmp_path):
    centres = np.indices((150, 100, 1)).reshape(3, -1).T - [74.5, 49.5, 0]
    path = bodies(tmp_path, np.random.default_rng(1).choice(centres, 3000), frame_levels=[0.05, 0.8])
    shown, plain = weights_shown(cpu(path)), weights_shown(cpu(path, frame_smoothing=0))
    even = weights_shown(
        cpu(bodies(tmp_path, centres, mass=0.2, frame_levels=[0.05, 0.8], frame_smoothing=0))
    )
    edge = np.r_[shown[0], shown[-1], shown[:, 0], shown[:, -1]]
    assert shown.sum() == pytest.approx(even.sum(), rel=0.01)
    assert edge.mean() == pytest.approx(shown.mean(), rel=0.1)
    assert shown.std() < 0.3 * shown.mean()
    assert plain.std() > 0.8 * plain.mean()


def test_a_dense_knot_stays_sharp_and_a_lone_body_shows(cpu, tmp_path):
    position = np.tile([-39.5, 0.5, 0], (1000, 1))
    position[0] = [40.5, 0.5, 0]
    seen = lightness(frame(cpu(bodies(tmp_path, position, frame_levels=[1e-3, 1e3]))))
    assert seen[50, 35] > 0.95
    assert seen[50, 115] > 0.2
    assert np.count_nonzero(seen) == 2


def test_every_planet_shows_beside_its_sun(cpu):
    outcome = cpu(ROOT / "inputs" / "outer_planets.h5", t_end=1, **VIEW | {"frame_every": 1000})
    camera, seen = camera_of(outcome.result, "frame_"), lightness(frame(outcome))
    start = cpu(ROOT / "inputs" / "outer_planets.h5", t_end=0).result["position"]
    assert camera["smoothing"] == 0
    assert all(seen[int(y), int(x)] > 0.3 for x, y, _ in project(start, camera))


@pytest.mark.parametrize(("count", "softening"), [(999, 0.1), (1000, 0)])
def test_real_objects_stay_points(cpu, count, softening):
    result = cpu(workload="nbody", generate="sphere", count=count, softening=softening, **VIEW).result
    assert result["@frame_smoothing"] == 0


def test_a_film_keeps_its_look_when_it_goes_on(cpu, tmp_path):
    """Outputs of version 0.1.0 have a colour scale, and do not name a smoothing."""
    first = cpu(workload="nbody", generate="sphere", count=1000, softening=0.1, dt=0.01, steps=1, **VIEW)
    assert cpu(first.folder / "result.h5", steps=2).result["@frame_smoothing"] == 20
    with h5py.File(shutil.copy(first.folder / "result.h5", tmp_path / "old.h5"), "a") as file:
        del file.attrs["frame_smoothing"]
    assert cpu("old.h5", steps=2).result["@frame_smoothing"] == 0


def test_plain_points_that_are_redrawn_smooth_get_a_new_scale(cpu):
    cloud = {"workload": "nbody", "generate": "plummer", "count": 1200, "softening": 0.05, **VIEW}
    plain = cpu(**cloud, frame_smoothing=0).folder / "result.h5"
    redrawn, fresh = cpu(plain, frame_smoothing=50), cpu(**cloud, frame_smoothing=50)
    assert frame(redrawn).read_bytes() == frame(fresh).read_bytes()


def test_agents_of_any_weight_count_by_their_mean(cpu, tmp_path):
    source = """
        #define DIM 3
        #define FIELDS(F) F(real, charge)
        #define PHASES(X) X(live, 0)
        #include <simgpu/agent.h>
        INIT {
            for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform();
            me->charge = uniform() - 0.2;
        }
        PHASE(live) {}
    """
    outcome = cpu(*job(tmp_path, source, count=2000, box=10, frame_weight="charge", **VIEW))
    state = outcome.result
    camera = camera_of(state, "frame_")
    image = deposit(project(state["position"], camera), state["charge"], camera)
    assert_picture_shows(frame(outcome), smoothed(image, 20 * abs(image).sum() / 2000), camera["levels"])


def test_flat_frames_cannot_be_smoothed(cpu):
    outcome = cpu(ROOT / "inputs" / "schelling.h5", frame_smoothing=5)
    outcome.assert_error("frame_colour", "frame_smoothing")
