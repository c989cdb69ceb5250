#!/bin/bash
# shellcheck disable=SC2016
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --gpus-per-node=8
#SBATCH --time=00:10:00
#SBATCH --partition=standard-g
# Submit with: sbatch --account=PROJECT THIS_FILE
# For another shape: stepcheck plan --site lumi --as sbatch --nodes N --ranks-per-node N --threads N

export OMP_NUM_THREADS=7
export MPICH_OFI_NIC_POLICY=NUMA

# Stops the job at once if the binding is bad, or if ./app could not start.
srun -N1 -n8 --gpus-per-node=8 --cpu-bind=mask_cpu:0xfe000000000000,0xfe00000000000000,0xfe0000,0xfe000000,0xfe,0xfe00,0xfe00000000,0xfe0000000000 sh -c 'ROCR_VISIBLE_DEVICES=$SLURM_LOCALID exec "$@"' select_gpu stepcheck --strict --app ./app || exit
srun -N1 -n8 --gpus-per-node=8 --cpu-bind=mask_cpu:0xfe000000000000,0xfe00000000000000,0xfe0000,0xfe000000,0xfe,0xfe00,0xfe00000000,0xfe0000000000 sh -c 'ROCR_VISIBLE_DEVICES=$SLURM_LOCALID exec "$@"' select_gpu ./app
