#!/usr/bin/env python3
"""Take the device of the local rank through HIP, as a PyTorch script does, and say where that is.

Prints "BUS_ID CPU_COUNT near|far", by the kernel's own list of the CPUs that are near the GPU.
"""
import ctypes
import ctypes.util
import os
import sys
from pathlib import Path

hip = ctypes.CDLL(ctypes.util.find_library("amdhip64"))
device = int(os.environ["SLURM_LOCALID"])
if hip.hipSetDevice(device) != 0:
    sys.exit(f"there is no device {device}")
bus_id = ctypes.create_string_buffer(32)
hip.hipDeviceGetPCIBusId(bus_id, len(bus_id), device)
address = bus_id.value.decode().lower()
near = int(Path(f"/sys/bus/pci/devices/{address}/local_cpus").read_text().replace(",", ""), 16)
cpus = os.sched_getaffinity(0)
os.write(1, f"{address} {len(cpus)} {'near' if all(near >> cpu & 1 for cpu in cpus) else 'far'}\n".encode())
