#!/usr/bin/env bash
# A run longer than the queue's limit: it stops at a checkpoint before each limit, and queues itself again
# until it has finished. A file STOP in its folder ends it with a checkpoint. Arguments go to the job, whose
# folder is simgpu-JOBID.out unless they give another: sbatch job_scripts/slurm_requeue.sh input.h5
#
# Edit these. Keep as many tasks as GPUs; on CPU nodes, delete the line of GPUs.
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
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
PATH=$PATH:${SIMGPU_BUILD:-$PWD/build}

# The log tells why the job stopped, so it cannot be quiet.
words=()
for word; do [[ $word == -q || $word == --quiet ]] || words+=("$word"); done
said=$(mktemp)
trap 'rm -f "$said"' EXIT
for try in 1 2 3; do
    # Ranks see all of their node's GPUs, as NCCL's peer access needs, and share them out themselves.
    # --wait ends the job 15 s after a rank dies. --kill-on-bad-exit would also kill ranks about to exit 75.
    status=0
    srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
        ${SLURM_GPUS_PER_NODE:+--gpu-bind=none} --kill-on-bad-exit=0 --wait=15 \
        simgpu-mpi --resume -o "simgpu-$SLURM_JOB_ID.out" "${words[@]}" 2>&1 | tee "$said" || status=${PIPESTATUS[0]}
    # MPI itself can crash at a start, before the job has listed its ranks.
    if ((status < 128)) || grep -q 'rank 0 on ' "$said"; then break; fi
    echo "Try $try of 3 crashed before the job began." >&2
done

if ((status == 75)) && ! grep -q 'Stopped by the file STOP' "$said"; then
    echo "Exit 75: job $SLURM_JOB_ID has a checkpoint, and goes back to the queue." >&2
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
