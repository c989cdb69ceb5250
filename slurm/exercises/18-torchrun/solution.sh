#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# One solution to exercise 18: One torchrun for a node.

srun --ntasks=1 --cpus-per-task=56 --threads-per-core=1 \
    torchrun --standalone --nproc-per-node=8 --no-python stepcheck exec --device local-rank -- stepcheck train check 18
