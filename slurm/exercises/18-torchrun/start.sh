#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# Exercise 18: One torchrun for a node. For the task: stepcheck train show 18

srun --ntasks=2 --cpus-per-task=28 --threads-per-core=1 \
    torchrun --standalone --nproc-per-node=8 --no-python stepcheck train check 18
