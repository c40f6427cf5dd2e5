"""A real Slurm on the test hosts, with a configuration, a key and a state of its own."""

import os
import re
import shutil
import stat

from hosts import wait_for

CONFIGURATION = """
ClusterName=test
SlurmctldHost={head}({address})
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmdSpoolDir={folder}/spool-%n
TmpFS={folder}/tmp-%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdTimeout={node_timeout}
GresTypes=gpu
PartitionName=all Nodes=ALL Default=YES
"""
GPUS = 4
NODE_TIMEOUT = 30


def why_no_slurm():
    missing = [tool for tool in ("munged", "slurmctld", "slurmd", "sbatch") if not shutil.which(tool)]
    return f"Slurm is not installed: no {', '.join(missing)}" if missing else None


class Slurm:
    """Its daemons end with the hosts."""

    def __init__(self, hosts):
        self.hosts, self.folder = hosts, hosts.folder / "slurm"
        self.configure()
        hosts.environment["SLURM_CONF"] = str(self.folder / "slurm.conf")
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        places = [f"--{name}={self.folder}/munge.{end}" for name, end in files.items()]
        self.daemon("munged", "-F", f"--origin={hosts.addresses[hosts.names[0]]}", *places)
        wait_for((self.folder / "munge.socket").exists, "munged")
        self.daemon("slurmctld", "-D", "-c")
        for name in hosts.names:
            self.daemon("slurmd", "-D", "-N", name, host=name)
        idle = ["sinfo", "--noheader", "--states=idle", "--responding", "--format=%D"]
        wait_for(lambda: hosts.run(*idle, check=False).strip() == str(len(hosts.names)), "idle nodes", 60)

    def configure(self):
        folder, addresses = self.folder, self.hosts.addresses
        head = self.hosts.names[0]
        (folder / "state").mkdir(parents=True)
        for above_socket in (folder, folder.parent):
            above_socket.chmod(0o755)
        text = CONFIGURATION.format(
            folder=folder, head=head, address=addresses[head], node_timeout=NODE_TIMEOUT
        )
        for name, address in addresses.items():
            text += f"NodeName={name} NodeAddr={address} CPUs=32 RealMemory=128000 Gres=gpu:{GPUS}\n"
            (folder / f"spool-{name}").mkdir()
            (folder / f"tmp-{name}").mkdir()
        (folder / "slurm.conf").write_text(text)
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-{GPUS - 1}]\n")
        for gpu in range(GPUS):
            os.mknod(folder / f"gpu{gpu}", stat.S_IFCHR | 0o600, os.stat(os.devnull).st_rdev)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))

    def daemon(self, *command, host=None):
        with (self.folder / f"{command[0]}-{host or 'head'}.log").open("w") as log:
            self.hosts.start(*command, host=host, stdout=log, stderr=log)

    def submit(self, *arguments):
        return self.hosts.run("sbatch", "--parsable", *arguments).strip()

    def show(self, job):
        return dict(re.findall(r"(\w+)=(\S*)", self.hosts.run("scontrol", "show", "job", job)))

    def log(self, job):
        return (self.hosts.folder / f"slurm-{job}.out").read_text()

    def wait(self, job, seconds=180):
        """Until the job no longer runs or waits."""

        def ended():
            shown = self.show(job)
            return shown["JobState"] not in ("PENDING", "RUNNING", "COMPLETING") and shown

        return wait_for(ended, f"job {job} to end", seconds)
