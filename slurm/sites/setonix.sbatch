#!/bin/bash
# shellcheck disable=SC2016
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=00:10:00
#SBATCH --partition=gpu
# Submit with: sbatch --account=PROJECT-gpu THIS_FILE
# For another shape: stepcheck plan --site setonix --as sbatch --nodes N --ranks-per-node N --threads N

export OMP_NUM_THREADS=8

# Stops the job at once if the binding is bad, or if ./app could not start.
srun -N1 -n8 --gres=gpu:8 --cpu-bind=mask_cpu:0xff000000000000,0xff00000000000000,0xff0000,0xff000000,0xff,0xff00,0xff00000000,0xff0000000000 sh -c 'ROCR_VISIBLE_DEVICES=$SLURM_LOCALID exec "$@"' select_gpu stepcheck --strict --app ./app || exit
srun -N1 -n8 --gres=gpu:8 --cpu-bind=mask_cpu:0xff000000000000,0xff00000000000000,0xff0000,0xff000000,0xff,0xff00,0xff00000000,0xff0000000000 sh -c 'ROCR_VISIBLE_DEVICES=$SLURM_LOCALID exec "$@"' select_gpu ./app
