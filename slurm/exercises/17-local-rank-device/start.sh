#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# Exercise 17: The device of the local rank. For the task: stepcheck train show 17

srun --ntasks=8 --cpus-per-task=7 --threads-per-core=1 stepcheck train check 17
