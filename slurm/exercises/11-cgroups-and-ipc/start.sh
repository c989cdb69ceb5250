#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# Exercise 11: Cgroups against IPC. For the task: stepcheck train show 11

srun --ntasks=8 --cpus-per-task=7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=map_gpu:4,5,2,3,6,7,0,1 \
    stepcheck train check 11
