"""Runs ordinary jobs, and prints each rate beside a baseline measured in the same run."""

import argparse
from pathlib import Path

import bench_agents
import bench_cosmos
import bench_fft
import bench_nbody
import bench_orbits
import bench_paths
import bench_project
import bench_python
import bench_rbf
from bench import Bench


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose names have all of these")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each job (default: 3)")
    options = parser.parse_args()
    bench = Bench(options.build.resolve(), options.repeats)
    print(f"{'case':<44}{'G / s':>10}  {'baseline':<16}{'G / s':>10}{'ratio':>8}")
    for workload in (
        bench_nbody,
        bench_orbits,
        bench_cosmos,
        bench_project,
        bench_agents,
        bench_fft,
        bench_paths,
        bench_rbf,
        bench_python,
    ):
        for case in workload.cases(bench):
            if all(word in case.name for word in options.words):
                rate, baseline = case.rate() / 1e9, case.baseline() / 1e9
                beside = f"{case.baseline_name:<16}{baseline:>10.4g}{rate / baseline:>8.2f}"
                print(f"{case.name:<44}{rate:>10.4g}  {beside}", flush=True)


if __name__ == "__main__":
    main()
