"""Jobs and simulations, against the program."""

import copy
import pickle

import numpy as np
import pytest
import simgpu
from harness import ROOT, read, write
from matplotlib.image import imread
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(0)
X, V = RANDOM.normal(size=(2, 40, 3))
CLUSTER = {"position": X, "velocity": V / 5, "mass": np.full(40, 1 / 40), "softening": 0.1, "dt": 0.01}
JOBS = {
    "nbody": CLUSTER | {"steps": 20, "method": "tree"},
    "agents": {"model": "predator_prey", "count": 300, "box": 12, "steps": 5},
    "fft": {
        "field": RANDOM.normal(size=(3, 8, 8)),
        "operation": "spectrum",
        "axes": [1, 2],
        "box": 0.1 + 0.2,
    },
    "paths": {"process": "fbm", "hurst": 0.3, "steps": 16, "count": 20, "barrier": (0.5, 1), "keep": 3},
    "rbf": {"points": X[:, :2], "values": V, "grid": np.array([4, 5])},
    "project": {"points": X, "yaw": np.float32(30), "width": 20, "height": 10},
}


@pytest.mark.parametrize("workload", JOBS)
def test_a_run_gives_the_programs_result(device, program, workload):
    result = simgpu.run(workload, **JOBS[workload])
    assert set(simgpu.workloads()) == set(JOBS)
    fields = simgpu.workloads()[workload].fields
    arrays = {name: value for name, value in JOBS[workload].items() if name in fields}
    words = {
        name: ",".join(map(str, np.ravel(value)))
        for name, value in JOBS[workload].items()
        if name not in fields
    }
    stored = program(write(program.place / "in.h5", workload=workload, **arrays), **words).result
    names = [name for name in stored if name[0].islower() and "@" not in name]
    assert names
    for name in names:
        assert_array_equal(result[name], stored[name], name)
        assert result[name].dtype == stored[name].dtype
    assert pickle.loads(pickle.dumps(result))["workload"] == workload
    assert result["run/rate"] > 0
    assert workload in repr(result)


def test_stepping_kicking_and_files_both_ways(device, program, tmp_path):
    sim = simgpu.Simulation("nbody", **CLUSTER)
    sim.advance(steps=4)
    sim.advance_to(step=10)
    sim["velocity"] += [0.5, 0, 0]
    sim.save(tmp_path / "run one.h5")
    sim.advance_to(time=0.305)
    assert (sim.step, sim.time, sim["dt"], sim["integrator"]) == (31, 0.305, 0.01, "leapfrog")
    assert_allclose(sim.series["momentum"][-1] - sim.series["momentum"][0], [0.5, 0, 0], atol=1e-14)
    assert "energy" in sim.series and "nothing" not in sim.series and "position" in sim
    folder = program("run one.h5", t_end=0.305).folder
    assert_array_equal(read(folder / "result.h5")["position"], sim["position"])
    loaded = simgpu.Simulation.load(folder / "result.h5")
    for each in sim, loaded:
        each.advance(3)
    assert_array_equal(loaded["position"], sim["position"])
    with pytest.raises(ValueError, match="there already"):
        sim.save("run one.h5")
    sim.save("run one.h5", overwrite=True)
    assert simgpu.Simulation.load("run one.h5", softening=0.2, like=X).step == 34


def test_a_model_from_source_has_its_own_parameters_and_fields(device):
    source = (ROOT / "inputs" / "boids.c").read_text().replace("How far a bird sees.", "Its <sight>.")
    own, built_in = (
        simgpu.Simulation("agents", count=200, box=10, speed=0.1, **model)
        for model in ({"source": source}, {"model": "boids"})
    )
    for flock in own, built_in:
        flock["vx"] = 0.1
        flock.advance(2)
    assert_allclose(own["position"], built_in["position"])
    assert_allclose(np.hypot(own["vx"], own["vy"]), 0.1)
    assert own.workload.parameters["radius"].help == "Its <sight>."
    own.save("flock.h5")
    with pytest.raises(ValueError, match="allow"):
        simgpu.Simulation.load("flock.h5")
    assert simgpu.Simulation.load("flock.h5", allow_code=True).step == 2


def test_a_write_keeps_the_steps_events_and_counts_states_again(device):
    job = {"model": "predator_prey", "count": 600, "box": 20}
    sim = simgpu.Simulation("agents", **job)
    sim.advance(3)
    eaten = sim.series["eaten"]
    sim["position"] += 1e-9
    assert eaten[-1] > 0
    assert_array_equal(sim.series["eaten"], eaten)
    town = simgpu.Simulation("agents", model="sir", count=600, box=20)
    town.advance(3)
    assert town.series["ill"][-1] > 0
    town["state"] = 0
    assert town.series["ill"][-1] == 0


def test_f32_projection_keeps_the_detail_of_map_coordinates(device):
    near, far = (simgpu.project(X + shift, precision="f32").screen for shift in (0, 1e7))
    assert_allclose(far, near, atol=1e-2)


def test_paths_are_the_jobs_however_they_are_cut(device):
    job = {"hurst": 0.1, "steps": 252, "seed": 3, "precision": "f32"}
    whole = simgpu.run("paths", process="fbm", count=20001, **job)["paths"]
    assert_array_equal(simgpu.paths("fbm", count=20001, **job), whole)
    assert_array_equal(simgpu.paths("fbm", first=7, count=4, **job), whole[7:11])
    assert simgpu.paths(count=0, **job).shape == (0, 252)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: simgpu.run("nbodies"), "no workload nbodies"),
        (lambda: simgpu.run("nbody", **CLUSTER, softning=1), "did you mean softening"),
        (lambda: simgpu.run("nbody", **CLUSTER, velocty=V), "did you mean velocity"),
        (lambda: simgpu.run("nbody", **CLUSTER | {"dt": -1}), "above 0"),
        (lambda: simgpu.run("nbody", **CLUSTER | {"mass": [1, 2]}), "mass"),
        (lambda: simgpu.run("nbody", **CLUSTER | {"position": X + 1j}), "complex"),
        (lambda: simgpu.run("nbody", **CLUSTER | {"position": [[1], [2, 3]]}), "position is not an array"),
        (lambda: simgpu.run("nbody", **CLUSTER, method="tree\0"), "NUL"),
        (lambda: simgpu.run("nbody", **CLUSTER, **{"--output": "x"}), "not the name"),
        (lambda: simgpu.run("fft", field=X, comm=3), "mpi4py"),
        (lambda: simgpu.Simulation.load("absent.h5"), "absent.h5"),
        (lambda: simgpu.Simulation("nbody", **CLUSTER).advance(-1), "forward"),
        (lambda: simgpu.Simulation("nbody", **CLUSTER).advance(2**64 + 1), "1e15"),
        (lambda: simgpu.Simulation("nbody", **CLUSTER).advance(0.5), "whole"),
        (lambda: simgpu.Simulation("nbody", **CLUSTER).advance_to(), "step or time"),
        (lambda: simgpu.Simulation("nbody", **CLUSTER)["positon"], "did you mean position"),
        (lambda: simgpu.Simulation("nbody", **CLUSTER).__setitem__("velocity", V.T), r"must be \[40, 3\]"),
        (lambda: simgpu.Simulation("nbody", **CLUSTER).__setitem__("potential", 0), "cannot be written"),
        (lambda: simgpu.gravity(X.T, 1), r"must be \[n, ?3\]"),
        (lambda: simgpu.gravity(X, 1, softening=-1), "softening=-1: it must be"),
        (lambda: simgpu.project(X, target="1 2 3"), "blank"),
        (lambda: simgpu.gravity(X, 1, precision="f16"), "f64|f32"),
        (lambda: simgpu.gravity(X * 0, 1), "same place"),
        (lambda: simgpu.paths(count=3, hurst=0.5), "steps"),
        (lambda: simgpu.paths(count=3, hurst=0.5, steps=10**12), "steps"),
        (lambda: simgpu.paths(count=-1, hurst=0.5, steps=4), "count"),
        (lambda: simgpu.run("paths", count=10**10, hurst=0.5, steps=4096), "of memory"),
        (lambda: simgpu.project(X, width=10**9), "width"),
        (lambda: simgpu.configure(backend="tpu"), r"backend=tpu: .* auto\|cpu\|cuda"),
        (lambda: simgpu.configure(exchange="ucx"), r"exchange=ucx: .* auto\|nccl\|mpi"),
        (lambda: simgpu.plot(simgpu.run("fft", field=X), "smile"), "no smile; paths has one"),
        (lambda: simgpu.help("sph"), "nbody"),
    ],
)
def test_bad_input_names_its_cause(mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake()


def test_a_failure_raises_and_leaves_the_state(device):
    sim = simgpu.Simulation("nbody", generate="sphere", count=200, dt=0.05, integrator="leapfrog")
    with pytest.raises(RuntimeError, match="energy_tolerance"):
        sim.advance(200)
    assert 0 < sim.step < 200 and np.isfinite(sim["position"]).all()


def test_warnings_point_at_the_caller():
    with pytest.warns(UserWarning, match="theta") as caught:
        simgpu.Simulation("nbody", **CLUSTER, theta=0.3)
    assert [each.filename for each in caught] == [__file__]


def test_a_closed_simulation_refuses_all_but_printing():
    with simgpu.Simulation("nbody", **CLUSTER) as sim:
        assert "float64 [40, 3]" in sim._repr_html_()
        with pytest.raises(TypeError, match="save"):
            copy.copy(sim)
    sim.close()
    assert "closed" in repr(sim) and "closed" in sim._repr_html_()
    for use in sim.advance, sim.keys, lambda: sim["mass"], lambda: sim.time:
        with pytest.raises(ValueError, match="closed"):
            use()


@pytest.mark.parametrize("workload", JOBS)
def test_every_job_has_help_and_a_picture(workload, capsys):
    simgpu.help(workload)
    assert set(JOBS[workload]) <= {word.partition("=")[0] for word in capsys.readouterr().out.split()}
    picture = simgpu.Simulation(workload, **JOBS[workload]).image()
    assert picture._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("workload", JOBS)
def test_help_is_the_programs(workload, program):
    _, _, tables = program("--help", workload).out.split("\n\n", 2)
    assert f"{simgpu.workloads()[workload]}\n".split("\n\n", 1)[1] == tables


@pytest.mark.parametrize("workload", ["project", "rbf", "fft"])
def test_a_job_without_steps_is_plotted_as_its_picture(workload):
    picture = simgpu.Simulation(workload, **JOBS[workload]).image()._repr_png_()
    assert simgpu.plot(simgpu.Simulation(workload, **JOBS[workload]))._repr_png_() == picture


def test_choices_ignore_letter_case():
    assert simgpu.project(X, precision="F32").screen.dtype == np.float32
    assert simgpu.paths("FBM", count=2, steps=4, hurst=0.3, precision="F32").dtype == np.float32


def test_a_picture_shows_where_the_agents_are():
    flock = simgpu.Simulation("agents", model="walk", box=10, position=[[1, 9], [1, 9], [9, 1]])
    (shown,) = flock.image(width=2, height=2).axes[0].images
    assert shown.get_array()[1, 0] > shown.get_array()[0, 1] > shown.get_array()[0, 0]


@pytest.mark.parametrize("smoothing", [None, 0, 5])
def test_a_picture_looks_as_the_programs_frame(program, smoothing):
    job = {"generate": "plummer", "count": 2000, "softening": 0.1}
    view = {"target": "0,0,0", "distance": 50, "focal": 1500, "width": 120, "height": 100}
    view |= {} if smoothing is None else {"smoothing": smoothing}
    (shown,) = simgpu.Simulation("nbody", **job).image(**view).axes[0].images
    view["levels"] = f"{shown.norm.vmin / 2000},{shown.norm.vmax / 2000}"
    folder = program(
        workload="nbody", **job, frame_every=1, **{f"frame_{k}": v for k, v in view.items()}
    ).folder
    frame = imread(folder / "frame_0000.png")[::-1]
    assert abs(shown.to_rgba(shown.get_array())[..., :3] - frame).max() < 0.02


def test_a_far_body_does_not_shrink_a_picture():
    position = np.random.default_rng(1).uniform(5, 6, (900, 3))
    position[0] = 1e4
    (shown,) = simgpu.Simulation("nbody", position=position, mass=1).image(width=40, height=40).axes[0].images
    lit = shown.get_array() > shown.norm.vmin
    assert lit[5:35, 5:35].mean() > 0.7
    assert not lit[0].any()


def test_a_plot_takes_a_result_or_its_folder(program):
    job = {"generate": "noise", "shape": "16,16", "operation": "spectrum"}
    result = simgpu.run("fft", **job)
    for source in result, program(workload="fft", **job).folder:
        assert_array_equal(
            simgpu.plot(source).axes[0].lines[0].get_ydata(), result["power"][result["power"] > 0]
        )
