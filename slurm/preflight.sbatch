#!/bin/bash
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --time=00:10:00
# A job that stops in its first seconds if its binding is bad, or if ./app could not start.
# Submit with: sbatch --account=PROJECT --partition=PARTITION THIS_FILE

export OMP_NUM_THREADS=7

# Named once, so that what is checked is what runs.
launch=(srun -c7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=closest)

"${launch[@]}" stepcheck --strict --app ./app || exit
"${launch[@]}" ./app
