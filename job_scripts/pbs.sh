#!/usr/bin/env bash
# One rank for each GPU, under PBS Professional or OpenPBS with Open MPI. JOB holds the job's arguments:
# JOB="input.h5 -o run.out --resume" qsub job_scripts/pbs.sh
# It comes by the line -V below, since qsub -v would split it at commas.
#
# Edit these. Keep as many mpiprocs as GPUs, and ncpus / mpiprocs ompthreads; on CPU nodes, delete ngpus.
#PBS -A YOUR_ACCOUNT
#PBS -l select=2:ngpus=4:mpiprocs=4:ncpus=16:ompthreads=4:mem=64gb
#PBS -l walltime=24:00:00
#
#PBS -N simgpu
#PBS -j oe
#PBS -r n
#PBS -V
set -euo pipefail
cd "$PBS_O_WORKDIR"
PATH=$PATH:${SIMGPU_BUILD:-$PWD/build}
program=$(command -v simgpu-mpi) || { echo "simgpu-mpi is not on PATH, nor in SIMGPU_BUILD" >&2 && exit 2; }
read -ra job <<<"${JOB:?give the arguments as JOB=... qsub pbs.sh}"

# PBS gives no warning, so the job stops itself 5 minutes before the limit, or a tenth of a short one.
limit=$(qstat -f "$PBS_JOBID" | awk -F '[=:]' '/Resource_List.walltime/ { print 3600 * $2 + 60 * $3 + $4 }')
: "${limit:?qstat shows no walltime for this job}"
margin=$((limit < 3000 ? limit / 10 : 300))

# mpirun ends the job when a rank dies. These probes make it notice a silent host in 30 s, and not 8 minutes.
# Open MPI 4, and the versions of PRRTE that launch Open MPI 5, each have their own names for them.
for prefix in OMPI_MCA_oob_tcp PRTE_MCA_oob_tcp PRTE_MCA_prte; do
    export "${prefix}_keepalive_time=10" "${prefix}_keepalive_intvl=5" "${prefix}_keepalive_probes=4"
done
mpirun --hostfile "$PBS_NODEFILE" --bind-to none "$program" --max-walltime "$((limit - margin))s" "${job[@]}"
