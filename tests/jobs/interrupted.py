"""Small jobs with many safe points, and how the folder of an interrupted one is judged."""

import time
from xml.etree import ElementTree

import numpy as np
from harness import assert_same_bits, read, write

STOPPED = 75
AT_ONCE = ("--max-walltime", "0s")
ALWAYS = ("--checkpoint-every", "0s")
RESUME = ("-o", "out", "--resume")

# It depends on neighbours, the last step's tally, a table, births and deaths.
MODEL = """\
#define DIM 2
#define FIELDS(F) F(real, heat)
#define TALLIES(T) T(heat)
#define TABLES(T) T(wind)
#define PHASES(X) X(live, 1.2)
#include <simgpu/agent.h>
INIT {
    for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform();
    me->heat = uniform();
}
PHASE(live) {
    real sum = (real)(total.heat / (double)population);
    FOR_NEAR(other) sum += other->heat * other->distance2;
    me->heat = abs(sin(9 * sum));
    me->position[0] += normal() + (real)table.wind[step % 3];
    tally(heat, me->heat);
    if (uniform() < 0.05) spawn(*me);
    if (uniform() < 0.05) die();
}
"""
CUDA_KERNEL = """\
__global__ void drift(real *x, real *v, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    x[i] += v[i];
    v[i] -= 1;
}
"""
CPU_KERNEL = """\
void drift(real **columns, size_t n, int64_t first) {
    for (size_t i = 0; i < n; ++i) {
        columns[0][i] += columns[1][i];
        columns[1][i] -= 1;
    }
}
"""
RECORDS = {"steps": 9, "series_every": 3, "snapshot_every": 4}
FRAMES = {"frame_every": 2, "frame_width": 24, "frame_height": 16}
BODIES = {"workload": "nbody", "generate": "plummer", "count": 200, "softening": 0.05, "dt": 0.01}
ENDLESS = [*(f"{name}={value}" for name, value in BODIES.items()), "steps=1e12"]
AGENTS = {"workload": "agents", "count": 400, "box": 20, **RECORDS, **FRAMES}
POINTS = np.random.default_rng(0).random((600, 3))
JOBS = {
    "nbody": {**BODIES, **RECORDS, **FRAMES},
    "hermite": {**BODIES, **RECORDS, **FRAMES, "integrator": "hermite", "dt": 0.0625},
    "tree": {**BODIES, **RECORDS, **FRAMES, "method": "tree", "count": 700},
    "built-in": {**AGENTS, "model": "predator_prey"},
    "model": {**AGENTS, "model": "model.c", "wind": [0.1, -0.7, 0.3]},
    "kernel": {
        "workload": "agents",
        "kernel": "drift.cu",
        "cpu_kernel": "drift.c",
        "entry": "drift",
        "columns": "x,v",
        "x": np.arange(3001.0),
        "v": np.arange(3001.0) % 7,
        **RECORDS,
    },
    "paths": {
        "workload": "paths",
        "process": "rbergomi",
        "hurst": 0.1,
        "xi": 0.04,
        "eta": 1.5,
        "rho": -0.7,
        "strike": [0.9, 1.1],
        "steps": 16,
        "count": 60_000,
        "keep": 5,
    },
    "rbf": {
        "workload": "rbf",
        "points": POINTS[:, :2],
        "values": np.sin(5 * POINTS[:, 0]) + POINTS[:, 1],
        "queries": POINTS[:50, 1:],
        "solver": "iterative",
        "tolerance": 1e-10,
    },
    "project": {"workload": "project", "points": np.tile(POINTS, (20, 1)), "width": 24, "height": 16},
    "fft": {"workload": "fft", "field": np.sin(np.arange(64_000.0)).reshape(-1, 32), "axes": 1},
}
QUERIES = np.random.default_rng(1).random((40_000, 2))
JOBS |= {
    "spectrum": JOBS["fft"] | {"operation": "spectrum"},
    "stored paths": JOBS["paths"] | {"count": 100_000, "keep": 70_000},
    "dense rbf": JOBS["rbf"]
    | {"points": POINTS[:40, :2], "values": np.sin(5 * POINTS[:40, 0]), "queries": QUERIES}
    | {"solver": "dense", "with_variance": 1},
    "local rbf": JOBS["rbf"] | {"solver": "auto", "neighbors": 10, "queries": QUERIES},
}
STREAMING = ["project", "fft", "spectrum", "stored paths", "dense rbf", "local rbf"]
BUDGETS = dict.fromkeys(["paths", "fft", "spectrum"], "300K")
BUDGETS |= {"project": "100K", "stored paths": "3M", "dense rbf": "1M", "local rbf": "1M"}
SOURCES = {"model.c": MODEL, "drift.cu": CUDA_KERNEL, "drift.c": CPU_KERNEL}
STEPPING = ["nbody", "hermite", "tree", "built-in", "model", "kernel"]


def prepare(place, name, **changes):
    """Writes a job's files, and returns its arguments. A small budget makes many batches."""
    for file, source in SOURCES.items():
        (place / file).write_text(source)
    write(place / "in.h5", **JOBS[name] | changes)
    return ["in.h5", "--allow-code", *(["--max-memory", BUDGETS[name]] if name in BUDGETS else [])]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def step_of(path):
    return read(path)["@step"]


def kill_at_random(run, arguments, ranks, chance):
    """Some lines into its log, and a little later. Returns whether the job still ran."""
    lines, delay = ranks + chance.randrange(10), chance.uniform(0, 0.02)
    with run.start(*arguments, "-v", *ALWAYS, ranks=ranks) as job:
        job.wait(lambda outcome: outcome.err.count("\n") > lines)
        time.sleep(delay)
        outcome = job.outcome
    assert outcome.code in (None, 0), outcome.err
    assert not outcome.lines("warning") + outcome.lines("error")
    return outcome.code is None


def assert_stopped(outcome, folder, cause="--max-walltime"):
    assert outcome.code == STOPPED, outcome.err
    assert outcome.out == f"{folder.name}\n"
    assert outcome.err.count(f"Stopped by {cause}") == 1
    assert not outcome.lines("error")
    assert (folder / "checkpoint.h5").exists()
    assert not {"result.h5", "simgpu.lock"} & set(names(folder))


def assert_same_bits_for_any_split_and_restart(device, path, *others):
    """Of a job with a snapshot at step 2. `others` are more launchers. Gives its result."""
    whole, resume = device(path), ("-o", "out", "--resume")
    rest = device(whole.folder / "snapshot_0002.h5", ranks=2)
    assert not rest.lines("warning")
    assert_same_bits(rest.result, whole.result, ignore=("run@", "series"))
    assert_stopped(device(path, *resume, *AT_ONCE, ranks=3), device.place / "out")
    assert_same_bits(device(path, *resume).result, whole.result)
    for other in others:
        assert_same_bits(other(path, "-o", "other", "--overwrite", ranks=2).result, whole.result)
    return whole.result


def assert_same_file(path, expected):
    if path.suffix != ".h5":
        assert path.read_bytes() == expected.read_bytes(), path.name
        return
    held, wanted = read(path), read(expected)
    if held["@workload"] == "rbf" and held["@solver"] == "dense":
        np.testing.assert_allclose(held["estimate"], wanted["estimate"], atol=1e-7)
    else:
        assert_same_bits(held, wanted)


def assert_same_folder(folder, expected):
    assert names(folder) == names(expected), names(folder)
    for path in folder.iterdir():
        assert_same_file(path, expected / path.name)


def assert_nothing_wrong(folder, expected):
    """Each file with a final name opens whole, and says nothing that the unbroken run does not."""
    for path in folder.glob("[!.]*"):
        if path.match("checkpoint*.h5"):
            assert read(path)["run@job"] == read(expected / "result.h5")["run@job"]
        elif path.name == "series.csv":
            lines = path.read_text().splitlines(keepends=True)
            wanted = (expected / path.name).read_text().splitlines(keepends=True)
            assert lines == wanted[: len(lines)], lines[-1]
        elif path.suffix == ".xdmf":
            ElementTree.parse(path)
        elif path.suffix in (".h5", ".png", ".csv"):
            assert_same_file(path, expected / path.name)
