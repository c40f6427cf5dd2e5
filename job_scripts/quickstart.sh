#!/usr/bin/env bash
# Installs what is missing, builds simgpu-mpi, and runs a ready job into the current folder.
# Arguments go to the job: job_scripts/quickstart.sh count=100000
set -euo pipefail
# shellcheck source=job_scripts/common.sh
source "$(dirname "$0")/common.sh"

install_for_building
build_project all

# One rank for each GPU; with none, two ranks share the cores.
ranks=$(nvidia-smi -L 2>/dev/null | grep -c '^GPU') || ranks=2
job=(mpirun --oversubscribe --bind-to none -np "$ranks" "$build/simgpu-mpi" "$root/inputs/colliding_galaxies.h5" "$@")
echo "Running: ${job[*]}" >&2
folder=$("${job[@]}")
echo "Look at the frames: $(realpath "$folder")/frame_*.png"
echo "Beside them are result.h5, series.csv and, for ParaView, snapshots.xdmf."
