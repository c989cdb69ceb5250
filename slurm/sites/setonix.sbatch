#!/bin/bash
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=00:10:00
#SBATCH --partition=gpu
# Submit with: sbatch --account=PROJECT-gpu THIS_FILE
# For another shape: stepcheck plan --site setonix --as sbatch --nodes N --ranks-per-node N --threads N

export OMP_NUM_THREADS=8

# Stops the job at once if the binding is bad, or if ./app could not start.
srun -N1 -n8 --gres=gpu:8 --cpu-bind=none stepcheck exec --threads=8 -- stepcheck --strict --app ./app || exit
srun -N1 -n8 --gres=gpu:8 --cpu-bind=none stepcheck exec --threads=8 -- ./app
