#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# One solution to exercise 5: The closest GPU.

# On Frontier, --gpu-bind=closest works this list out for itself.
srun --ntasks=8 --cpus-per-task=7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=map_gpu:4,5,2,3,6,7,0,1 \
    stepcheck train check 5
