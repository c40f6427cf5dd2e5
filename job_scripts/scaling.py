#!/usr/bin/env python3
"""Runs or submits strong and weak scaling sweeps, and gives a table, scaling.csv and scaling.png.

Needs h5py and matplotlib. For example: scaling.py nbody paths --ranks 1,2,4,8 --copies
"""

import argparse
import csv
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import cost_model
import h5py
import numpy as np
from cost_model import MODELS, PATH_STEPS, RBF_POINTS, positive, short

ROOT = Path(__file__).resolve().parents[1]
SWEEPS = ("strong", "weak")
PHASES = {"compute": "seconds_compute", "exchange": "seconds_comm", "files": "seconds_io"}
MPIRUN = "mpirun --map-by core --bind-to core -np {ranks}"
SRUN = "srun --nodes={nodes} --ntasks={ranks} --ntasks-per-node={per_node} --kill-on-bad-exit=1"

# Makes each process that the launcher starts a job of its own, on the core and the GPU that a rank would
# have. The first argument is a folder, and the rest the command.
ALONE = """
place=$(mktemp -d "$1/XXXXXX") && shift
local_rank=${OMPI_COMM_WORLD_LOCAL_RANK:-${SLURM_LOCALID:-0}}
IFS=, read -ra gpus <<<"${CUDA_VISIBLE_DEVICES:-$local_rank}"
export CUDA_VISIBLE_DEVICES=${gpus[local_rank % ${#gpus[@]}]}
unset "${!OMPI_@}" "${!PMIX_@}" "${!PMI_@}" "${!SLURM_@}"
export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self OMPI_MCA_orte_tmpdir_base=$place
exec "$@" -o "$place/out"
"""


def gravity(size: int, _: Path) -> list[str]:
    return f"generate=plummer count={size} softening=0.01 dt=0.001 steps=10".split()


def tree(size: int, scratch: Path) -> list[str]:
    return [*gravity(size, scratch), "method=tree"]


def universe(size: int, _: Path) -> list[str]:
    side = max(round(size ** (1 / 3)), 4)
    return f"generate=universe count={side**3} box={side} integrator=leapfrog steps=10".split()


def circles(size: int, _: Path) -> list[str]:
    return f"model=circles boundary=open count={size} box={size ** (1 / 3):.6g} steps=10".split()


def transform(size: int, _: Path) -> list[str]:
    side = 2 ** (size.bit_length() // 3)
    return ["generate=noise", f"shape={max(size // side**2, 1)},{side},{side}"]


def paths(size: int, _: Path) -> list[str]:
    return f"process=fgn hurst=0.7 steps={PATH_STEPS} count={size} keep=0".split()


def projection(size: int, scratch: Path) -> list[str]:
    path, random, piece = scratch / "points.h5", np.random.default_rng(0), 1 << 22
    with h5py.File(path, "w") as file:
        points = file.create_dataset("points", (size, 3), np.float32)
        for first in range(0, size, piece):
            points[first : first + piece] = random.standard_normal((min(piece, size - first), 3), np.float32)
    return [str(path), "yaw=30", "pitch=20"]


def evaluation(size: int, _: Path) -> list[str]:
    return f"generate=franke count={RBF_POINTS} query_count={size} solver=dense".split()


@dataclass(frozen=True)
class Job:
    arguments: Callable[[int, Path], list[str]]
    cpu_size: int
    precision: tuple[str, ...] = ("precision=f32",)
    workload: str | None = None  # if it is not the job's own name


JOBS = {
    "nbody": Job(gravity, 2**15),
    "tree": Job(tree, 10**5, workload="nbody"),
    "cosmos": Job(universe, 48**3, workload="nbody"),
    "agents": Job(circles, 64**3),
    "fft": Job(transform, 2**24),
    "paths": Job(paths, 2**18),
    "project": Job(projection, 2**22),
    "rbf": Job(evaluation, 2**19, precision=()),
}


@dataclass(frozen=True)
class Run:
    rate: float
    unit: str
    seconds: dict[str, float]


@dataclass(frozen=True)
class Row:
    """Efficiency is against the rate a rank of the fewest ranks; `of_copies`, against as many copies."""

    workload: str
    sweep: str
    ranks: int
    size: int
    rate: float
    rate_unit: str
    efficiency: float
    of_copies: float | None
    compute: float
    exchange: float
    files: float
    model_rate: float
    model_exchange: float


def read_runs(folder: Path) -> Run:
    """The sum of all the runs under a folder."""
    runs = []
    for path in folder.rglob("result.h5"):
        with h5py.File(path) as result:
            runs.append(dict(result["run"].attrs))
    seconds = {phase: sum(float(run[name]) for run in runs) for phase, name in PHASES.items()}
    return Run(sum(float(run["rate"]) for run in runs), runs[0]["rate_unit"], seconds)


def launcher(options: argparse.Namespace, ranks: int) -> list[str]:
    per_node = min(options.ranks_per_node or ranks, ranks)
    text: str = options.launcher
    for name, value in {"ranks": ranks, "nodes": math.ceil(ranks / per_node), "per_node": per_node}.items():
        text = text.replace(f"{{{name}}}", str(value))
    return shlex.split(text)


def run_once(options: argparse.Namespace, workload: str, size: int, ranks: int, copies: bool) -> Run:
    """Files go under the output folder, which every node must see."""
    with tempfile.TemporaryDirectory(dir=options.output) as name:
        scratch, job = Path(name).resolve(), JOBS[workload]
        command = [str(options.build.resolve() / "simgpu-mpi"), "-q", "--backend", options.backend]
        command += ["--threads", "1", "--balance", options.balance, *job.arguments(size, scratch)]
        command += [f"workload={job.workload or workload}", *job.precision]
        if copies:
            command = ["bash", "-c", ALONE, "copy", str(scratch), *command]
        else:
            command += ["-o", str(scratch / "out")]
        command = launcher(options, ranks) + command
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
        return read_runs(scratch)


def measure(options: argparse.Namespace, workload: str) -> Iterator[Row]:
    model, fewest = MODELS[workload], options.ranks[0]
    base = JOBS[workload].cpu_size if options.backend == "cpu" else model.gpu_size
    sweeps = [*options.sweeps, "copies"] if options.copies else options.sweeps
    one_rate = 0.0
    for ranks in options.ranks:
        sizes = {name: model.grown(base, options.scale * (ranks if name == "weak" else 1)) for name in sweeps}
        cases = {name: (sizes[name], ranks, name == "copies" and ranks > 1) for name in sweeps}
        # Repeats take the cases in turn, so that a machine's drift falls on all alike.
        runs: dict[tuple[int, int, bool], list[Run]] = {case: [] for case in cases.values()}
        for _ in range(options.repeats):
            for case, repeats in runs.items():
                repeats.append(run_once(options, workload, *case))
        median = {name: median_run(runs[case]) for name, case in cases.items()}
        one_rate = one_rate or median[sweeps[0]].rate / fewest
        for name, run in median.items():
            total = sum(run.seconds.values())
            rate, exchange = ranks * one_rate, 0.0
            if name != "copies":
                on_cards, network = options.backend == "cuda", cost_model.network_of(options)
                first = model.grown(base, options.scale * (fewest if sweeps[0] == "weak" else 1))
                grown_rate = one_rate / model.growth(sizes[name], first, on_cards)
                rate, exchange = model.predict(sizes[name], ranks, grown_rate, network, on_cards)
            yield Row(
                workload,
                name,
                ranks,
                sizes[name],
                run.rate,
                run.unit,
                efficiency=run.rate / ranks / one_rate,
                of_copies=run.rate / median["copies"].rate if options.copies else None,
                model_rate=rate,
                model_exchange=exchange,
                **{phase: seconds / total for phase, seconds in run.seconds.items()},
            )


def median_run(runs: list[Run]) -> Run:
    rate = statistics.median_low(run.rate for run in runs)
    return next(run for run in runs if run.rate == rate)


def grouped(rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.workload, row.sweep), []).append(row)
    return groups


def table(rows: list[Row]) -> str:
    def cell(name: str, value: float | str | None) -> str:
        if name in ("rate", "model_rate") and isinstance(value, float):
            return short(value)
        return f"{value:.1%}" if isinstance(value, float) else str(value)

    names = [name for name, value in asdict(rows[0]).items() if value is not None]
    cells = [
        [cell(name, getattr(row, name)) for name in names]
        for group in grouped(rows).values()
        for row in group
    ]
    return cost_model.table([[name.replace("_", " ") for name in names], *cells])


def draw(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure  # slow to load, and not needed to submit

    workloads = list(dict.fromkeys(row.workload for row in rows))
    figure = Figure(figsize=(13, 3.4 * len(workloads)), layout="constrained")
    for workload, (rates, efficiencies, shares) in zip(
        workloads, figure.subplots(len(workloads), 3, squeeze=False), strict=True
    ):
        bars = []
        for (name, sweep), group in grouped(rows).items():
            if name != workload:
                continue
            ranks = [row.ranks for row in group]
            (line,) = rates.plot(ranks, [row.rate for row in group], "o-", label=sweep)
            efficiencies.plot(ranks, [row.efficiency for row in group], "o-")
            if sweep != "copies":
                modelled = [row.model_rate for row in group]
                rates.plot(ranks, modelled, ":", color=line.get_color(), label=f"{sweep}, modelled")
                bars += group
        for axes in (rates, efficiencies):
            axes.set_xscale("log", base=2)
            axes.set_xticks(ranks, map(str, ranks))
        rates.set(title=workload, xlabel="ranks", ylabel=bars[0].rate_unit, yscale="log")
        efficiencies.set(xlabel="ranks", ylabel="efficiency", ylim=(0, max(efficiencies.get_ylim()[1], 1.05)))
        below = np.zeros(len(bars))
        for phase, colour in zip(PHASES, ("0.75", "tab:red", "tab:purple"), strict=True):
            heights = [getattr(row, phase) for row in bars]
            shares.bar(
                [f"{row.sweep} {row.ranks}" for row in bars], heights, bottom=below, color=colour, label=phase
            )
            below += heights
        shares.set(ylabel="share of the time")
        shares.tick_params(axis="x", rotation=90)
        rates.legend()
        shares.legend(loc="lower left")
    figure.savefig(path)


def sweep_all(options: argparse.Namespace) -> None:
    """Rows are written as they come, so a sweep that is cut short keeps them."""
    rows = []
    with (options.output / "scaling.csv").open("w", newline="", buffering=1) as file:
        writer = csv.DictWriter(file, [field.name for field in fields(Row)])
        writer.writeheader()
        for workload in options.workloads:
            for row in measure(options, workload):
                print(
                    f"{workload} {row.sweep} {row.ranks}: {short(row.rate)} {row.rate_unit}", file=sys.stderr
                )
                writer.writerow(asdict(row))
                rows.append(row)
    network = cost_model.network_of(options) if options.backend == "cuda" else cost_model.GPU_NETWORK
    text = f"{table(rows)}\n\n{cost_model.carried(options.workloads, network)}\n"
    (options.output / "scaling.md").write_text(text)
    print(text, end="")
    draw(rows, options.output / "scaling.png")


def submit(options: argparse.Namespace) -> None:
    """One allocation, of the largest size, runs this same command."""
    per_node = options.ranks_per_node or options.ranks[-1]
    sizes = [f"--nodes={math.ceil(options.ranks[-1] / per_node)}", f"--ntasks-per-node={per_node}"]
    srun = f"{SRUN} --mpi={os.environ.get('SLURM_MPI_TYPE', 'pmix')}"
    if options.backend == "cuda":
        sizes.append(f"--gpus-per-node={per_node}")
        srun += " --gpu-bind=none"
    again = [sys.executable, str(Path(__file__).resolve()), "--launcher", srun, *sys.argv[1:], "--submitted"]
    command = [
        "sbatch",
        "--job-name=simgpu-scaling",
        "--time=30",
        f"--output={options.output}/slurm.log",
        *sizes,
    ]
    subprocess.run([*command, *shlex.split(options.submit), "--wrap", shlex.join(again)], check=True)


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def counts(text: str) -> list[int]:
    return sorted(set(map(count, text.split(","))))


def sweep_names(text: str) -> list[str]:
    if not set(text.split(",")) <= set(SWEEPS):
        raise ValueError(text)
    return [name for name in SWEEPS if name in text.split(",")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="+", choices=list(JOBS))
    add("--ranks", type=counts, default="1,2", help="a list, such as 1,2,4,8 (default: 1,2)")
    add("--sweeps", type=sweep_names, default="strong,weak", help="strong, weak or both (the default)")
    add("--copies", action="store_true", help="also run as many one-rank jobs at once, as the yardstick")
    add(
        "--backend",
        choices=["cpu", "cuda"],
        default="cpu",
        help="a rank is one core (the default) or one GPU",
    )
    add(
        "--balance",
        choices=["even", "auto"],
        default="even",
        help="auto may leave ranks idle (default: even)",
    )
    add("--scale", type=positive, default=1.0, help="multiplies the work of every job")
    add("--repeats", type=count, default=1, help="the median of so many runs is kept")
    add("--launcher", default=MPIRUN, help="may use {ranks}, {nodes} and {per_node} (default: %(default)s)")
    add("--ranks-per-node", type=count, help="for --submit and the launcher (default: all on one)")
    add("--submit", nargs="?", const="", metavar="OPTIONS", help='through sbatch: --submit="--account=ours"')
    add("--submitted", action="store_true", help=argparse.SUPPRESS)
    add("--build", type=Path, default=os.environ.get("SIMGPU_BUILD", ROOT / "build"), help="the build folder")
    add("-o", "--output", type=Path, default="scaling.out", help="a folder (default: %(default)s)")
    cost_model.add_network_options(parser)
    options = parser.parse_args()
    if not (options.build / "simgpu-mpi").exists():
        parser.error(f"{options.build} has no simgpu-mpi: build it, or give --build")
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        (sweep_all if options.submit is None or options.submitted else submit)(options)
    except subprocess.CalledProcessError as error:
        parser.exit(1, f"{error.cmd[0]} failed with status {error.returncode}\n")
    except OSError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
