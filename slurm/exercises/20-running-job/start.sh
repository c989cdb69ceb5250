#!/bin/bash
#SBATCH --nodes=1 --exclusive --gpus-per-node=8 --time=00:02:00
# Exercise 20: The job runs, and it is slow. For the task: stepcheck train show 20

program='
import ctypes, os, time
hip = ctypes.CDLL("libamdhip64.so")
hip.hipMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(256 << 20))
hip.hipStreamCreate(ctypes.byref(ctypes.c_void_p()))
time.sleep(10)
'

masks=0xfe000000000000,0xfe00000000000000,0xfe0000,0xfe000000,0xfe,0xfe00,0xfe00000000,0xfe0000000000
stepcheck watch --save exercise-20.json -- srun --ntasks=8 --cpu-bind=mask_cpu:$masks python3 -c "$program" 2>exercise-20.log
stepcheck train check 20 --from exercise-20.json
