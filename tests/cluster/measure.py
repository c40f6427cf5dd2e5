"""Runs job_scripts/scaling.py on two test hosts: measure.py MBITS [ARGUMENT]... Needs root."""

import shlex
import sys
import tempfile
from pathlib import Path

from hosts import Hosts

SCALING = Path(__file__).resolve().parents[2] / "job_scripts/scaling.py"

if __name__ == "__main__":
    mbits = int(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, Hosts(2, Path(folder)) as hosts:
        hosts.limit(mbits)
        launcher = shlex.join(hosts.mpirun([1, 1])) + " -np {ranks}"
        # Headers take 66 bytes of each 1,514.
        options = ["--launcher", launcher, "--bandwidth", mbits / 8000 * 1448 / 1514, *sys.argv[2:]]
        sys.exit(hosts.start(sys.executable, SCALING, *options, cwd=Path.cwd()).wait())
