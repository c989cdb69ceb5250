#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# Exercise 5: The closest GPU. For the task: stepcheck train show 5

srun --ntasks=8 --cpus-per-task=7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=map_gpu:0,1,2,3,4,5,6,7 \
    stepcheck train check 5
