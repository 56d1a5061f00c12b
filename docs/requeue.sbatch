#!/usr/bin/env bash
# A Slurm job that saves when it is warned or pre-empted, and goes on where it was when it runs again.
#
#   sbatch --ntasks 4 --cpus-per-task 2 requeue.sbatch spec.yaml runs/big
#
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=USR1@120

# From Slurm 22.05, srun does not inherit the job's --cpus-per-task, and would give each rank one core.
cores=${SLURM_CPUS_PER_TASK:+--cpus-per-task=$SLURM_CPUS_PER_TASK}

# The warning goes to the ranks, which finish their step, save and exit with 128 + the signal's number.
srun --mpi=pmix ${cores:+"$cores"} "${CVTRAIN:-cvtrain}" fit "$1" --out "$2" --resume "${@:3}"
status=$?

# After SIGUSR1 the time is nearly up, so ask for more. After pre-emption, Slurm requeues the job itself.
if [ $status = $((128 + $(kill -l USR1))) ]; then
    exec scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
