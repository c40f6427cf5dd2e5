#!/usr/bin/env bash
# Prints the rates of ordinary jobs beside baselines from the same run. Words choose the cases:
# job_scripts/benchmark.sh gravity f32 gpu
set -euo pipefail
# shellcheck source=job_scripts/common.sh
source "$(dirname "$0")/common.sh"

install_for_testing
install_packages libfftw3-mpi-dev
build_project all baselines
python=$(sed -n 's/^SIMGPU_PYTHON:STRING=//p' "$build/CMakeCache.txt")
"$python" "$root/tests/benchmarks/benchmark.py" --build "$build" "$@"
