#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# Exercise 19: Into an image. For the task: stepcheck train show 19

export SINGULARITY_CLEANENV=1 APPTAINER_CLEANENV=1
# shellcheck disable=SC2016
srun --ntasks=8 --cpus-per-task=7 --threads-per-core=1 \
    sh -c 'ROCR_VISIBLE_DEVICES=$SLURM_LOCALID exec "$@"' select_gpu \
    stepcheck train check 19 --image "${IMAGE:?name an image with ROCm}"
