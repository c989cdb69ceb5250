#!/bin/bash
# shellcheck disable=SC2016
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --gpus-per-node=8
#SBATCH --time=00:10:00
#SBATCH --constraint=MI250
# Submit with: sbatch --account=PROJECT THIS_FILE
# For another shape: stepcheck plan --site adastra --as sbatch --nodes N --ranks-per-node N --threads N

export OMP_NUM_THREADS=8
export MPICH_OFI_NIC_POLICY=NUMA

# Stops the job at once if the binding is bad, or if ./app could not start.
srun -N1 -n8 --gpus-per-node=8 --cpu-bind=mask_cpu:0xff000000000000,0xff00000000000000,0xff0000,0xff000000,0xff,0xff00,0xff00000000,0xff0000000000 sh -c 'ROCR_VISIBLE_DEVICES=$SLURM_LOCALID exec "$@"' select_gpu stepcheck --strict --app ./app || exit
srun -N1 -n8 --gpus-per-node=8 --cpu-bind=mask_cpu:0xff000000000000,0xff00000000000000,0xff0000,0xff000000,0xff,0xff00,0xff00000000,0xff0000000000 sh -c 'ROCR_VISIBLE_DEVICES=$SLURM_LOCALID exec "$@"' select_gpu ./app
