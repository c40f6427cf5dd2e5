#!/usr/bin/env bash
# One rank for each GPU. Arguments go to the job: sbatch job_scripts/slurm_gpu.sh input.h5 -o run.out
#
# Edit these. Keep as many tasks as GPUs.
#SBATCH --account=YOUR_ACCOUNT
#SBATCH --nodes=2
#SBATCH --gpus-per-node=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=4G
#SBATCH --time=24:00:00
#
#SBATCH --job-name=simgpu
#SBATCH --signal=USR1@300
#SBATCH --no-requeue
set -euo pipefail
PATH=$PATH:${SIMGPU_BUILD:-$PWD/build}

# Ranks see all of their node's GPUs, as NCCL's peer access needs, and share them out themselves.
# --wait ends the job 15 s after a rank dies. --kill-on-bad-exit would also kill ranks about to exit 75.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --gpu-bind=none \
    --kill-on-bad-exit=0 --wait=15 simgpu-mpi "$@"
