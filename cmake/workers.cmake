# The programs in libexec that touch vendor code. HIP, rocm-smi and NVML are loaded at run time, so need nothing here.

function(stepcheck_add_worker name)
  add_executable(stepcheck-${name} ${ARGN})
  target_link_libraries(stepcheck-${name} PRIVATE stepcheck_base)
  target_link_options(stepcheck-${name} PRIVATE ${STEPCHECK_STATIC_RUNTIME} -Wl,--exclude-libs,ALL)
  set_target_properties(stepcheck-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/stepcheck)
  add_dependencies(stepcheck stepcheck-${name})
  install(TARGETS stepcheck-${name} DESTINATION libexec/stepcheck)
endfunction()

stepcheck_add_worker(gpu src/worker/gpu.cpp)
stepcheck_add_worker(smi src/worker/smi.cpp)
stepcheck_add_worker(nvml src/worker/nvml.cpp)
target_link_options(stepcheck-smi PRIVATE -Wl,--export-dynamic-symbol=shm_open)
stepcheck_summarize("gpu worker" "built; loads HIP at run time")
stepcheck_summarize("smi worker" "built; loads rocm-smi at run time")
stepcheck_summarize("nvml worker" "built; loads NVML at run time")

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  # Only the flag: behind a wrapper, FindOpenMP's list of libraries takes in whatever else the wrapper adds.
  stepcheck_add_worker(openmp src/worker/openmp.cpp)
  target_compile_options(stepcheck-openmp PRIVATE "SHELL:${OpenMP_CXX_FLAGS}")
  target_link_options(stepcheck-openmp PRIVATE "SHELL:${OpenMP_CXX_FLAGS}")
  stepcheck_summarize("openmp worker" "built with ${OpenMP_CXX_FLAGS}")
else()
  stepcheck_summarize("openmp worker" "not built: the compiler has no OpenMP")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/mpi_workers.cmake)
