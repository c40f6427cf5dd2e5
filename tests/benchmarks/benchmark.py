"""Runs ordinary jobs, and prints each rate beside a baseline measured in the same run."""

import argparse
import re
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
from bench import Bench, Case, Missing


def row(case: Case) -> str:
    rate = case.rate() / 1e9
    try:
        baseline = case.baseline() / 1e9
        beside = f"{baseline:>10.4g}{rate / baseline:>9.3g}"
    except Missing:
        beside = f"{'skipped':>10}"
    return f"{case.name:<48}{rate:>10.4g}  {case.baseline_name:<20}{beside}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose names match all of these patterns")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each job (default: 3)")
    options = parser.parse_args()
    bench = Bench(options.build.resolve(), options.repeats)
    print(f"{'case':<48}{'G / s':>10}  {'baseline':<20}{'G / s':>10}{'ratio':>9}")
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
            if all(re.search(word, case.name) for word in options.words):
                print(row(case), flush=True)


if __name__ == "__main__":
    main()
