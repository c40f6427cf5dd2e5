"""What plot.py draws of orbits, Fourier fields and fitted curves."""

import numpy as np
import pytest
from fourier import noise, solve
from harness import ROOT, plot, write
from pictures import assert_drawn, curves, panels
from scipy.interpolate import RBFInterpolator


def test_a_binary_goes_round_its_circle_in_order(cpu, tmp_path):
    binary = {"position": [[1.0, 0, 0], [-1, 0, 0]], "velocity": [[0, 0.5, 0], [0, -0.5, 0]], "id": [7, 3]}
    job = write(tmp_path / "in.h5", workload="nbody", mass=[1.0, 1.0], dt=0.01, steps=650, **binary)
    folder = cpu(job, snapshot_every=100).folder
    (axes,) = panels(folder / "result.h5", "orbits")
    turn = np.exp(0.5j * np.array([0, 1, 2, 3, 4, 5, 6, 6.5]))
    tracks = [line.get_xydata() @ [1, 1j] for line in axes.lines]
    np.testing.assert_allclose(tracks, [turn, -turn], atol=1e-4)
    assert [line.get_label() for line in axes.lines] == ["7", "3"]
    assert_drawn(folder, "orbits.png", "--kind", "orbits")
    assert "has no field" in plot(folder, "--kind", "field").stderr
    assert "snapshot_every" in plot(cpu(job).folder, "--kind", "orbits").stderr


@pytest.mark.parametrize(
    ("operation", "peaks"), [("forward", [(-2, 3), (2, -3)]), ("real_forward", [(-2, 3)])]
)
def test_a_wave_shows_at_its_own_modes(cpu, operation, peaks):
    x, y = np.indices([9, 12]) / np.reshape([9, 12], (2, 1, 1))
    field = np.stack([np.cos(2 * np.pi * (3 * y - 2 * x)), noise([9, 12])], axis=-1)
    folder = solve(cpu, field=field, operation=operation, axes=[0, 1]).folder
    (image,) = panels(folder / "result.h5", "field")[0].images
    left, _, bottom, _ = image.get_extent()
    np.testing.assert_array_equal(np.argwhere(image.get_array() > 1e-9) + [bottom + 0.5, left + 0.5], peaks)
    assert image.get_array().max() == pytest.approx(9 * 12 / 2)


def test_a_batch_of_signals_shows_its_first(cpu):
    field = noise([3, 7])
    folder = solve(cpu, field=field, axes=[-1]).folder
    (line,) = panels(folder / "result.h5", "field")[0].lines
    modes = np.arange(-3, 4)
    np.testing.assert_allclose(line.get_xydata().T, [modes, abs(np.fft.fft(field[0]))[modes]])


def test_a_potential_keeps_its_sign_and_its_place(cpu):
    outcome = solve(cpu, field=noise([4, 6, 5]), operation="poisson")
    (image,) = panels(outcome.folder / "result.h5", "field")[0].images
    np.testing.assert_array_equal(image.get_array(), outcome.result["potential"][0])


@pytest.mark.parametrize("name", ["transform", "poisson"])
def test_the_ready_fields_are_drawn(cpu, name):
    assert_drawn(cpu(ROOT / "inputs" / f"{name}.h5").folder, "field.png")


@pytest.mark.parametrize("shape", [[5], [5, 2]])
def test_a_curve_is_drawn_with_its_measurements(cpu, tmp_path, shape):
    points, values = np.array([[0.0], [4], [1], [2], [3.5]]), noise(shape)
    job = write(tmp_path / "in.h5", workload="rbf", points=points, values=values, grid=9)
    folder = cpu(job, with_variance="true").folder
    fitted, variance = panels(folder / "result.h5", "curve")
    columns = values.reshape(5, -1)
    expected = RBFInterpolator(points, columns)(np.linspace(0, 4, 9)[:, None])
    np.testing.assert_allclose([line.get_ydata() for line in fitted.lines[::2]], expected.T, atol=1e-9)
    np.testing.assert_array_equal([line.get_ydata() for line in fitted.lines[1::2]], columns.T)
    np.testing.assert_array_equal(np.flatnonzero(curves(variance)[0] > 1e-9), [1, 3, 5, 6])
    assert_drawn(folder, "curve.png")


def test_a_surface_points_to_its_own_picture(cpu):
    done = plot(cpu(workload="rbf", generate="franke", count=20, grid=4).folder)
    assert done.returncode == 2
    assert "estimate.png" in done.stderr
