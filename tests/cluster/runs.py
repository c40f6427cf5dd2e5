"""The job that these tests interrupt."""

import os
import signal
import time

from harness import ROOT
from hosts import wait_for

SCRIPTS = ROOT / "job_scripts"
BODIES = ["workload=nbody", "generate=plummer", "count=600", "softening=0.02", "dt=0.001"]
FINITE = [*BODIES, "steps=1000", "--balance", "even"]
ENDLESS = [*BODIES, "steps=1e9", "--balance", "even"]
# At this rate FINITE takes ten minutes, so a test decides when it finishes.
SLOW_MBITS, FAST_MBITS = 1, 10_000


def wait_until_stepping(folder):
    series = folder / "series.csv"
    wait_for(lambda: series.exists() and series.read_text().count("\n") > 1, "the first row of the series")


def kill_a_rank(hosts):
    os.kill(hosts.ranks(hosts.names[1])[0], signal.SIGKILL)


def cut_a_link(hosts):
    hosts.cut(hosts.names[1])


def assert_fault_ends_the_ranks(hosts, fault, seconds):
    """On the hosts that can still be reached. `seconds` is the limit that docs/cluster.md states."""
    start = time.monotonic()
    fault(hosts)
    wait_for(lambda: not any(map(hosts.ranks, hosts.names[::2])), "the ranks to end", seconds)
    print(f"{fault.__name__}: the ranks ended after {time.monotonic() - start:.1f} s")
