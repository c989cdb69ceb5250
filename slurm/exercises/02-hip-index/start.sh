#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# Exercise 2: Every rank has device 0. For the task: stepcheck train show 2

options=(--ntasks=8 --cpus-per-task=7 --threads-per-core=1 --gpus-per-task=1 "--gpu-bind=map_gpu:4,5,2,3,6,7,0,1")
srun "${options[@]}" stepcheck --trace
srun "${options[@]}" stepcheck train check 2 --answer 0000:c1:00.0
