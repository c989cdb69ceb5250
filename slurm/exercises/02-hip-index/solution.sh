#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# One solution to exercise 2: Every rank has device 0.

# Rank 1 has GCD 5, and that is the only GPU it can see.
srun --ntasks=8 --cpus-per-task=7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=map_gpu:4,5,2,3,6,7,0,1 \
    stepcheck train check 2 --answer 0000:d6:00.0
