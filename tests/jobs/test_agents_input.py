"""Compiling models, permission to run them, and jobs that are refused."""

import re
import stat

import numpy as np
import pytest
from agents import job
from harness import write

COUNTER = """
    #define DIM 0
    #define FIELDS(F) F(int, age)
    #define PARAMS(P) P(int, gain, 1, "Added in each step.")
    #define TALLIES(T) T(ages)
    #define PHASES(X) X(grow, 0)
    #include <simgpu/agent.h>
    INIT {}
    PHASE(grow) {
        me->age += param.gain;
    }
"""


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("param.gain;", "no_such_name;", 9), ("F(int, age)", "F(int, age)\n#error no_such_name", 3)],
)
def test_a_compile_error_names_the_file_and_line_once(device, tmp_path, old, new, line):
    outcome = device(*job(tmp_path, COUNTER.replace(old, new), count=3, steps=1), ranks=3)
    outcome.assert_error()
    assert len(re.findall(rf"model\.c:{line}\b.*no_such_name", outcome.err)) == 1
    assert not list(tmp_path.glob("*.out"))


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [("gain", "Steps", "steps"), ("gain", "AGE", "age"), ("age", "Seed", "seed"), ("ages", "Count", "count")],
)
def test_names_that_clash_are_refused(cpu, tmp_path, old, new, name):
    outcome = cpu(*job(tmp_path, re.sub(rf"\b{old}\b", new, COUNTER), count=3))
    outcome.assert_error()
    assert name in outcome.lines("error")[0].lower()


def test_a_model_has_its_own_parameters(cpu, tmp_path):
    arguments = job(tmp_path, COUNTER, count=3, steps=2)
    assert list(cpu(*arguments, GAIN=4).result["age"]) == [8] * 3
    cpu(*arguments, gian=4).assert_error("gian", "gain")
    cpu(*arguments, gain=2.5).assert_error("gain")
    cpu(*arguments, gain=2**31).assert_error("gain")


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ({"id": [5, 1, 2, 5]}, ["id", "5"]),
        ({"id": [0, 1, 2, -3]}, ["id"]),
        ({"id": [0, 1, 2, 3.5]}, ["id"]),
        ({"state": [0, 1, 0]}, ["state"]),
        ({"state": [0, 1, 0, 0.5]}, ["state"]),
        ({"position": np.ones((4, 3))}, ["position"]),
        ({"position": [[1, 1], [2, 2], [3, np.nan], [4, 4]]}, ["position"]),
        ({"box": None}, ["box"]),
        ({"box": [9, 9, 9]}, ["box"]),
        ({"box": 0}, ["box"]),
        ({"radius": -1}, ["radius"]),
        ({"model": "boid"}, ["boids"]),
        ({"frame_every": 1, "frame_weight": "mass"}, ["frame_weight"]),
    ],
    ids=str,
)
def test_bad_jobs_write_nothing(cpu, tmp_path, contents, words):
    good = {
        "workload": "agents",
        "model": "sir",
        "position": np.arange(8.0).reshape(4, 2),
        "box": 9,
        "steps": 1,
    }
    path = write(
        tmp_path / "in.h5", **{name: value for name, value in (good | contents).items() if value is not None}
    )
    cpu(path, ranks=2 if "id" in contents else 1).assert_error(*words)
    assert list(tmp_path.iterdir()) == [path]


def test_a_population_too_large_for_the_budget_is_refused(cpu):
    cpu("--max-memory", "1M", workload="agents", model="circles", count=10**6, box=100).assert_error(
        "MiB", "--max-memory"
    )


@pytest.fixture
def compiler(tmp_path):
    """A prefix for an empty cache and a compiler that logs its calls, and a function that counts them."""
    log, wrapper = tmp_path / "calls", tmp_path / "logged"
    log.touch()
    wrapper.write_text(f'#!/bin/sh\necho >> {log}\nexec "$@"\n')
    wrapper.chmod(0o755)
    return ["env", f"CC={wrapper} cc", f"XDG_CACHE_HOME={tmp_path / 'cache'}"], lambda: log.stat().st_size


def test_source_from_an_input_needs_permission(cpu, tmp_path, compiler):
    prefix, calls = compiler
    done = cpu(*job(tmp_path, COUNTER, count=3, steps=1))
    assert done.result["@source"] == (tmp_path / "model.c").read_text()
    (tmp_path / "far").mkdir()
    naming = write(tmp_path / "far" / "in.h5", workload="agents", model="../model.c", count=3)
    for path in (done.folder / "result.h5", naming):
        cpu(path, steps=2, prefix=prefix).assert_error("--allow-code")
        cpu(path, "--check", steps=2, prefix=prefix).assert_error("--allow-code")
        assert list(cpu(path, "--allow-code", steps=2).result["age"]) == [2] * 3
    assert calls() == 0
    assert list(cpu(done.folder / "result.h5", model="model.c", steps=3).result["age"]) == [3] * 3


def test_a_model_is_compiled_once_a_node_and_then_cached(cpu, tmp_path, compiler):
    prefix, calls = compiler
    arguments = job(tmp_path, COUNTER, count=9, steps=1)
    assert set(cpu(*arguments, prefix=prefix, ranks=3).result["age"]) == {1}
    cold = calls()
    assert cold > 0
    assert stat.S_IMODE((tmp_path / "cache" / "simgpu-mpi").stat().st_mode) == 0o700
    assert set(cpu(*arguments, gain=5, prefix=prefix, ranks=2).result["age"]) == {5}
    assert calls() == cold
    job(tmp_path, COUNTER.replace("+=", "-="), count=9, steps=1)
    assert set(cpu(*arguments, prefix=prefix).result["age"]) == {-1}
    assert calls() == 2 * cold
    assert cpu(*arguments, precision="f32", prefix=prefix).result["@precision"] == "f32"
    assert calls() > 2 * cold


def test_no_shell_stands_between_the_job_and_the_compiler(cpu, tmp_path):
    path, _ = job(tmp_path, COUNTER, count=2, steps=1)
    name = 'my "model"; $(touch x).c'
    (tmp_path / "model.c").rename(tmp_path / name)
    cache = f"XDG_CACHE_HOME={tmp_path / 'a b'}"
    cpu(path, model=name, prefix=["env", cache, "CC=/nonexistent"]).assert_error("/nonexistent", "CC")
    assert list(cpu(path, model=name, prefix=["env", cache]).result["age"]) == [1, 1]
    assert not (tmp_path / "x").exists()


def test_help_lists_a_models_own_names(cpu):
    shown = cpu("--help", "agents", model="boids", ranks=2).out
    assert shown.count("\n  alignment=") == 1
    assert "\n  vx [n]" in shown
    cpu("--help", "agents", model="boid").assert_error("boid", "boids")


def test_help_can_follow_a_job_that_is_not_yet_whole(cpu):
    assert cpu("--help", "agents", steps=3).out == cpu("--help", "agents").out != ""
    assert "\n  alignment=" in cpu("--help", workload="agents", model="boids").out
    assert "\n  softening=" in cpu("--help", workload="nbody", steps=3).out
    assert "--save-input" in cpu("--help", steps=3).out
    cpu(workload="agents", steps=3).assert_error("needs a model")


def test_a_field_that_is_left_out_is_named(cpu, tmp_path):
    path = write(tmp_path / "in.h5", workload="agents", model="boids", position=np.eye(2), vx=[1, 2], box=50)
    outcome = cpu(path, ranks=2)
    assert outcome.err.count("The field vy is not given") == 1
    assert "field vx" not in outcome.err
