"""Jobs across three hosts, with mpirun over TCP. PBS is stood in for by its variables and a qstat."""

import numpy as np
import pytest
from harness import ROOT, assert_same_bits, read
from runs import (
    ENDLESS,
    FAST_MBITS,
    FINITE,
    SCRIPTS,
    SLOW_MBITS,
    assert_fault_ends_the_ranks,
    cut_a_link,
    kill_a_rank,
    wait_until_stepping,
)

SAME_BITS = {
    "nbody": "workload=nbody generate=collision count=3000 softening=0.02 dt=0.01 steps=6 snapshot_every=3",
    "hermite": "workload=nbody generate=plummer count=300 integrator=hermite dt=0.0625 steps=2",
    "tree": "workload=nbody generate=collision count=3000 method=tree softening=0.02 dt=0.01 steps=6",
    "agents": "workload=agents model=circles count=8000 box=20 steps=20",
    "births": "INPUTS/predator_prey.h5 steps=10 frame_every=0",
    "project": "INPUTS/knot.h5",
    "paths": "workload=paths process=fbm hurst=0.7 steps=200 count=3000 barrier=1 keep=1000",
}
RBF = "workload=rbf generate=franke count=1500 query_count=3000"
TO_ROUNDING = {
    "fft_slabs": ("workload=fft generate=noise shape=30,20,18", "transform", 1e-12),
    "fft_batch": ("workload=fft generate=noise shape=50,256 axes=1", "transform", 1e-12),
    "rbf_dense": (f"{RBF} solver=dense", "estimate", 1e-7),
    "rbf_iterative": (f"{RBF} solver=iterative tolerance=1e-8", "estimate", 1e-6),
}


def words(job):
    return [word.replace("INPUTS", str(ROOT / "inputs")) for word in job.split()]


def across(hosts, program, job):
    """One host has two ranks, so shared memory and TCP are mixed."""
    hosts.run(*hosts.mpirun([1, 2, 1]), program, *job, "--balance", "even", "-o", "across")
    result = read(hosts.folder / "across/result.h5")
    assert result["run@working_ranks"] == 4
    return result


def test_ranks_are_on_hosts_of_their_own(hosts):
    assert sorted(hosts.run(*hosts.mpirun([1, 1, 1]), "hostname").split()) == hosts.names


@pytest.mark.parametrize("name", SAME_BITS)
def test_three_hosts_give_the_bits_of_one_rank(hosts, program, alone, name):
    job = words(SAME_BITS[name])
    assert_same_bits(across(hosts, program, job), alone(*job))


@pytest.mark.parametrize("name", TO_ROUNDING)
def test_three_hosts_agree_with_one_rank(hosts, program, alone, name):
    job, array, tolerance = TO_ROUNDING[name]
    expected = alone(*words(job))[array]
    found = across(hosts, program, words(job))[array]
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * abs(expected).max())


def start_pbs_job(hosts, job, walltime="24:00:00"):
    qstat, nodes = hosts.folder / "qstat", hosts.folder / "nodes"
    qstat.write_text(f"#!/bin/sh\necho 'Job Id: 1.test'\necho '    Resource_List.walltime = {walltime}'\n")
    qstat.chmod(0o755)
    nodes.write_text("".join(f"{name}\n" for name in hosts.names))
    variables = {"PBS_O_WORKDIR": str(hosts.folder), "PBS_NODEFILE": str(nodes), "PBS_JOBID": "1.test"}
    variables["JOB"] = " ".join([*job, "-o", "run", "--resume"])
    return hosts.start(SCRIPTS / "pbs.sh", environment=variables, cwd="/")


def test_the_pbs_script_stops_before_its_limit_and_goes_on(hosts, alone):
    hosts.limit(SLOW_MBITS)
    assert start_pbs_job(hosts, FINITE, walltime="00:00:08").wait(180) == 75
    hosts.limit(FAST_MBITS)
    assert start_pbs_job(hosts, FINITE).wait(180) == 0
    assert_same_bits(read(hosts.folder / "run/result.h5"), alone(*FINITE))


@pytest.mark.parametrize(("fault", "seconds"), [(kill_a_rank, 15), (cut_a_link, 60)])
def test_a_fault_ends_the_pbs_script(hosts, fault, seconds):
    job = start_pbs_job(hosts, ENDLESS)
    wait_until_stepping(hosts.folder / "run")
    assert_fault_ends_the_ranks(hosts, fault, seconds)
    assert job.wait(60) not in (0, 75)
    assert not (hosts.folder / "run/result.h5").exists()
