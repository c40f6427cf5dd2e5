#!/usr/bin/env bash
# Ranks with a thread on each of their cores. Arguments go to the job:
# sbatch job_scripts/slurm_cpu.sh input.h5 -o run.out
#
# Edit these. One task for each socket or NUMA domain is a good start.
#SBATCH --account=YOUR_ACCOUNT
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=2G
#SBATCH --time=24:00:00
#
#SBATCH --job-name=simgpu
#SBATCH --signal=USR1@300
#SBATCH --no-requeue
set -euo pipefail
PATH=$PATH:${SIMGPU_BUILD:-$PWD/build}
cores=${SLURM_CPUS_PER_TASK:-1}

# --wait ends the job 15 s after a rank dies. --kill-on-bad-exit would also kill ranks about to exit 75.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$cores" --kill-on-bad-exit=0 --wait=15 \
    simgpu-mpi --backend cpu --threads "$cores" "$@"
