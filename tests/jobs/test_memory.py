"""--check's memory against what runs take, and /run's figures against counts made by hand."""

import numpy as np
import pytest
from harness import ROOT, machines, memory, write

BODIES = "workload=nbody generate=plummer dt=1e-6 steps=2"
FIT = "workload=rbf generate=franke query_count=20000"
JOBS = {
    "direct": f"{BODIES} count=6000 softening=0.1 frame_every=1",
    "hermite": f"{BODIES} count=3000 precision=f32",
    "tree": f"{BODIES} count=20000 softening=0.1 method=tree",
    "boids": "workload=agents model=boids count=20000 box=150 steps=5 frame_every=5",
    "circles": "workload=agents model=circles count=27000 box=30 steps=3 precision=f32 boundary=open",
    "walk": "workload=agents model=walk count=50000 box=100 steps=3",
    "schelling": "workload=agents model=schelling count=30000 box=200 steps=5",
    "births": "workload=agents model=predator_prey count=20000 box=120 steps=5",
    "raw": f"data.h5 workload=agents kernel={ROOT}/tests/benchmarks/spring.cu cpu_kernel=still.c entry=move "
    "columns=x,y,vx,vy steps=1",
    "project": "data.h5 workload=project",
    "transform": "workload=fft generate=noise shape=64,64,64",
    "batch": "workload=fft generate=noise shape=3000,500 axes=1 operation=real_forward --max-memory 4M",
    "spectrum": "workload=fft generate=noise shape=500000 operation=spectrum",
    "poisson": "workload=fft generate=noise shape=300,500 operation=poisson",
    "fbm": "workload=paths process=fbm hurst=0.7 steps=500 count=5000",
    "smile": "workload=paths process=rbergomi hurst=0.1 eta=1.9 rho=-0.9 xi=0.04 "
    "steps=100 count=9000 strike=1",
    "dense": f"{FIT} count=1000",
    "iterative": f"{FIT} count=3000 solver=iterative",
    "local": f"{FIT} count=20000 neighbors=15 kernel=gaussian epsilon=auto smoothing=1e-6",
}


@machines(cpu=[1, 3], gpu=[1, 2])
@pytest.mark.parametrize("name", JOBS)
def test_check_foresees_the_peak(launcher, tmp_path, kind, ranks, name):
    random = np.random.default_rng(1)
    columns = {name: random.random(50000) for name in ("x", "y", "vx", "vy")}
    write(tmp_path / "data.h5", points=random.random((50000, 3)), **columns)
    (tmp_path / "still.c").write_text("void move(void **columns, size_t count, int64_t first) {}")
    run, words = launcher(kind), JOBS[name].split()
    check = run(*words, "--check", ranks=ranks)
    assert max(memory(check)) == pytest.approx(run(*words, ranks=ranks).result["run@memory_peak"], rel=0.1)
    varies = name in ("tree", "schelling", "births", "iterative", "local") or (
        ranks > 1 and name in ("boids", "circles")
    )
    assert ("Memory is an estimate" in check.err) == varies


@pytest.mark.parametrize(
    ("job", "size", "small", "large"),
    [
        ("workload=nbody generate=plummer method=tree softening=0.1 theta=1", "count", 100000, 500000),
        ("workload=fft generate=noise", "shape", "64,128,128", "256,128,128"),
        ("workload=rbf generate=franke", "count", 1500, 3500),
    ],
    ids=["tree", "fft", "rbf"],
)
def test_the_peak_is_what_the_system_sees(cpu, job, size, small, large):
    """The libraries take the same at both sizes. A tree's unused cells are not resident."""
    runs = [cpu(*job.split(), prefix=["/usr/bin/time", "-f", "%M"], **{size: n}) for n in (small, large)]
    resident = np.diff([1024 * int(run.err.split()[-1]) for run in runs])[0]
    counted = np.diff([run.result["run@memory_peak"] for run in runs])[0]
    assert 0.6 * counted < resident < 1.1 * counted


def sent_in_a_step(run, count, ranks):
    job = [
        "workload=nbody",
        "generate=plummer",
        "softening=0.1",
        "dt=0.001",
        "series_every=0",
        "precision=f32",
    ]
    sent = [run(*job, count=count, steps=steps, ranks=ranks).result["run@bytes_sent"] for steps in (1, 3)]
    return (sent[1] - sent[0]) / 2


def test_bytes_sent_are_those_of_the_exchanges(run):
    """Each of two ranks has half the rows of the square between them. The first sends 1024 positions and the
    second all its 2048. Sums of 19 words go back for each, so the first sends the most."""
    assert sent_in_a_step(run, 4096, 2) == pytest.approx(8 * (3 * 1024 + 19 * 2048), rel=0.01)
    assert sent_in_a_step(run, 100, 1) == 0


def test_the_direct_sum_sends_less_on_many_ranks(cpu):
    assert sent_in_a_step(cpu, 20000, 16) < 80 * 20000
