#!/usr/bin/env bash
# Builds against MPICH, and runs the tests that are marked for it: mpich.sh BUILD PYTHON
set -euo pipefail
root=$(dirname "$0")/..
cmake -S "$root" -B "$1/mpich" -DCMAKE_BUILD_TYPE=Debug -DSIMGPU_CUDA=OFF -DSIMGPU_TESTS=OFF \
    -DMPI_C_COMPILER="$(command -v mpicc.mpich)" -DMPI_EXECUTABLE_SUFFIX=.mpich
# Those tests run only one of the built-in models, and the rest are slow to build.
mapfile -t models < <(cmake --build "$1/mpich" --target help | grep -o 'model_predator_prey_[a-z0-9_]*' | sort -u)
cmake --build "$1/mpich" --parallel "$(nproc)" --target simgpu-mpi "${models[@]}"
"$2" -B -m pytest "$root/tests/jobs" -q -p no:cacheprovider --build "$1/mpich" --mpirun mpiexec.mpich -m "mpich and not gpu"
