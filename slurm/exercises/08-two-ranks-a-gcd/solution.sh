#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# One solution to exercise 8: Two ranks on each GCD.

# Three cores of each L3 group in turn, and then three more of each.
masks=0xe,0xe00,0xe0000,0xe000000,0xe00000000,0xe0000000000,0xe000000000000,0xe00000000000000
masks+=,0x70,0x7000,0x700000,0x70000000,0x7000000000,0x700000000000,0x70000000000000,0x7000000000000000

# Runs in each rank, before the program.
wrapper=$(cat <<'END'
gcds=(4 5 2 3 6 7 0 1)
export ROCR_VISIBLE_DEVICES=${gcds[SLURM_LOCALID % 8]}
exec "$@"
END
)
srun --ntasks=16 --cpu-bind="mask_cpu:$masks" bash -c "$wrapper" wrapper stepcheck train check 8
