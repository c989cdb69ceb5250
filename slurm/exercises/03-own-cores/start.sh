#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --threads-per-core=2 --time=00:02:00
# Exercise 3: Cores of its own. For the task: stepcheck train show 3

srun --ntasks=8 --cpus-per-task=6 stepcheck train check 3
