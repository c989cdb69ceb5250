#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --threads-per-core=2 --time=00:02:00
# One solution to exercise 3: Cores of its own.

srun --ntasks=8 --cpus-per-task=6 --threads-per-core=1 stepcheck train check 3
