#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# Exercise 10: The double filter. For the task: stepcheck train show 10

# Runs in each rank, before the program.
wrapper=$(cat <<'END'
export HIP_VISIBLE_DEVICES=$SLURM_LOCALID
exec "$@"
END
)
srun --ntasks=8 --cpus-per-task=7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=map_gpu:4,5,2,3,6,7,0,1 \
    bash -c "$wrapper" wrapper stepcheck train check 10
