"""Hosts on one machine: network namespaces with names of their own, on a bridge that leads nowhere else."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

SUBNET = "10.77.0.0/24"

# Stands in for ssh.
AGENT = """#!/bin/sh
host=$1
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
"""


def why_no_hosts():
    for tool in ("ip", "tc", "unshare"):
        if not shutil.which(tool):
            return f"{tool} is not installed"
    name = f"simgpu{os.getpid()}probe"
    made = subprocess.run(["ip", "netns", "add", name], capture_output=True, text=True, check=False)
    if made.returncode:
        return f"cannot make a network namespace: {made.stderr.strip()}"
    call("ip", "netns", "delete", name)
    return None


def call(*command):
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True).stdout


def wait_for(condition, what, seconds=120):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"waited {seconds} s for {what}"
        time.sleep(0.1)
    return value


class Hosts(contextlib.ExitStack):
    def __init__(self, count, folder):
        super().__init__()
        self.folder = folder
        self.switch, *self.names = (f"simgpu{os.getpid()}h{k}" for k in range(count + 1))
        self.addresses = {name: SUBNET.replace("0/24", str(k)) for k, name in enumerate(self.names, 1)}
        settings = {
            "plm_rsh_agent": folder / "agent",
            "plm_rsh_no_tree_spawn": 1,
            "pml": "ob1",
            "btl": "self,vader,tcp",
            "btl_tcp_if_include": SUBNET,
            "oob_tcp_if_include": SUBNET,
            "mpi_yield_when_idle": 1,
            "orte_tmpdir_base": folder,
        }
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))},
            **{f"OMPI_MCA_{name}": str(value) for name, value in settings.items()},
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMP_NUM_THREADS": "1",
            "SIMGPU_BACKEND": "cpu",
            "XDG_CACHE_HOME": str(folder),
        }

    def __enter__(self):
        try:
            self.connect()
        except BaseException:
            self.close()
            raise
        return self

    def connect(self):
        (self.folder / "agent").write_text(AGENT)
        (self.folder / "agent").chmod(0o755)
        for name in (self.switch, *self.names):
            call("ip", "netns", "add", name)
            self.callback(self.remove, name)
        call("ip", "-n", self.switch, "link", "add", "name", "bridge0", "up", "type", "bridge")
        for name, address in self.addresses.items():
            port = self.port(name)
            call("ip", "-n", self.switch, "link", "add", port, "type", "veth", "peer", "eth0", "netns", name)
            call("ip", "-n", self.switch, "link", "set", port, "master", "bridge0", "up")
            call("ip", "-n", name, "address", "add", f"{address}/24", "dev", "eth0")
            for device in ("lo", "eth0"):
                call("ip", "-n", name, "link", "set", device, "up")

    def port(self, name):
        return f"port{self.names.index(name)}"

    def remove(self, name):
        def empty():
            pids = self.pids(name)
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not pids

        wait_for(empty, f"the processes of {name} to end")
        call("ip", "netns", "delete", name)

    def pids(self, name):
        return list(map(int, call("ip", "netns", "pids", name).split()))

    def ranks(self, name):
        def is_rank(pid):
            with contextlib.suppress(OSError):
                return Path(f"/proc/{pid}/comm").read_text() == "simgpu-mpi\n"

        return list(filter(is_rank, self.pids(name)))

    def limit(self, mbits):
        """What each host may send in a second."""
        burst = max(mbits * 25, 4000)  # bytes: 0.2 ms of the link
        for name in self.names:
            shape = ["tbf", "rate", f"{mbits}mbit", "burst", burst, "latency", "100ms"]
            call("tc", "-n", name, "qdisc", "replace", "dev", "eth0", "root", *shape)

    def cut(self, name):
        """Its packets vanish, and no host is told."""
        call("ip", "-n", self.switch, "link", "set", self.port(name), "nomaster")

    def start(self, *command, host=None, environment=None, **options):
        host = host or self.names[0]
        enter = [
            "ip",
            "netns",
            "exec",
            host,
            "unshare",
            "--uts",
            "sh",
            "-c",
            'hostname "$0"; exec "$@"',
            host,
        ]
        options = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "text": True, **options}
        return subprocess.Popen(
            [*enter, *map(str, command)], env=self.environment | (environment or {}), **options
        )

    def run(self, *command, check=True, **options):
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        out, err = process.communicate(timeout=240)
        assert not check or process.returncode == 0, out + err
        return out

    def mpirun(self, slots):
        """With so many ranks on each host."""
        places = ",".join(f"{name}:{count}" for name, count in zip(self.names, slots, strict=True))
        return ["mpirun", "--bind-to", "none", "--host", places]
