#!/usr/bin/env bash
# A Slurm array with one task for each run of a sweep. Give it the sweep's own arguments:
#
#   sbatch --array 0-5 --cpus-per-task 4 array.sbatch spec.yaml seed=0,1,2 optimizer.lr=1e-3,1e-2 --out runs/rates
#
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append

# With exec, Slurm's SIGTERM reaches cvtrain, which saves. A task that runs again goes on from there.
exec "${CVTRAIN:-cvtrain}" sweep "$@" --resume --index "$SLURM_ARRAY_TASK_ID"
