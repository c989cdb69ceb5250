find_library(HIP_RUNTIME amdhip64 REQUIRED)
add_executable(take_device ${CMAKE_CURRENT_LIST_DIR}/take_device.c)
target_compile_definitions(take_device PRIVATE _GNU_SOURCE __HIP_PLATFORM_AMD__)
target_link_libraries(take_device PRIVATE ${HIP_RUNTIME})
