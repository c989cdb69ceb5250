#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# One solution to exercise 17: The device of the local rank.

# The cores of GCD 0, of GCD 1, and so on, without the first core of each L3 group.
masks=0xfe000000000000,0xfe00000000000000,0xfe0000,0xfe000000,0xfe,0xfe00,0xfe00000000,0xfe0000000000
srun --ntasks=8 --cpu-bind=mask_cpu:$masks stepcheck train check 17
