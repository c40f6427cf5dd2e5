"""A live simulation saves the bits of the program's unbroken run, however it was advanced."""

from dataclasses import replace

import numpy as np
import pytest
from harness import assert_same_bits, machines, read, write

CLUSTER = "workload=nbody generate=plummer count=200 dt=0.01"
JOBS = {
    "leapfrog": (23, f"{CLUSTER} softening=0.1 steps=23 series_every=4"),
    "tree": (11, f"{CLUSTER.replace('200', '900')} softening=0.1 t_end=0.125 method=tree precision=f32"),
    "hermite": (11, f"{CLUSTER} t_end=0.115 series_every=5"),
    "universe": (
        5,
        "workload=nbody generate=universe count=512 box=9 dt=0.5 t_end=0.3 linking_length=0.5"
        " spectrum_mesh=8",
    ),
    "boids": (12, "workload=agents model=boids count=300 box=20 steps=12 series_every=5"),
    "births": (12, "workload=agents model=predator_prey count=400 box=20 steps=12 precision=f32"),
    "project": (0, "data.h5 workload=project"),
    "spectrum": (0, "data.h5 workload=fft operation=spectrum"),
    "transform": (0, "data.h5 workload=fft axes=0"),
    "paths": (0, "workload=paths process=fbm hurst=0.7 steps=50 count=9000 barrier=1"),
    "rbf": (0, "workload=rbf generate=franke count=300 grid=20"),
}


def live(run, steps, words, ranks, backend=None):
    """What tests/library/live_job.c saves."""
    options = dict(zip(run.options[::2], run.options[1::2], strict=True))
    backend = backend or options.pop("--backend", "auto")
    file = words.pop(0) if "=" not in words[0] else "-"
    driver = replace(run, program="tests/library/live_job", options=[])
    more = [f"{name}={value}" for name, value in options.items()]
    outcome = driver(backend, "saved.h5", file, steps, *words, *more, ranks=ranks)
    assert outcome.code == 0, outcome.err
    assert outcome.out == ""
    return read(run.place / "saved.h5")


@pytest.fixture(autouse=True)
def data(tmp_path):
    random = np.random.default_rng(1)
    write(tmp_path / "data.h5", points=random.normal(size=(500, 3)), field=random.normal(size=(12, 10, 9)))


@pytest.mark.sanitize
@machines(cpu=[1], standin=[3], gpu=[1], nccl=[2])
@pytest.mark.parametrize("name", JOBS)
def test_the_programs_bits(launcher, kind, ranks, name):
    run, (steps, job) = launcher(kind), JOBS[name]
    saved = live(run, steps, job.split(), ranks)
    assert {path.name for path in run.place.iterdir()} == {"data.h5", "saved.h5"}
    # A live projection draws no picture, and so chooses no colour scale.
    assert_same_bits(saved, run(*job.split(), ranks=ranks).result, ignore=("run@", "@levels"))


@pytest.mark.parametrize("name", ["hermite", "births", "spectrum"])
def test_ranks_that_sit_the_job_out_take_part_in_each_call(auto, name):
    steps, job = JOBS[name]
    saved = live(auto, steps, job.split(), 3)
    assert saved["run@working_ranks"] == 1
    assert_same_bits(saved, auto(*job.split()).result)


def test_the_program_goes_on_from_a_saved_simulation(cpu):
    job = f"{CLUSTER} series_every=0".split()
    live(cpu, 5, [*job, "steps=5"], 2)
    assert_same_bits(cpu("saved.h5", steps=9).result, cpu(*job, steps=9).result, ignore=("run@", "series/"))
