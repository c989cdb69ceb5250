whatis("The ROCm that all hosts of the emulated cluster have")

setenv("ROCM_PATH", "/opt/rocm-" .. os.getenv("CLASSROOM_ROCM"))
