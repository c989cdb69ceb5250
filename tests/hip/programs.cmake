find_library(HIP_RUNTIME amdhip64 REQUIRED)
add_executable(take_device ${CMAKE_CURRENT_LIST_DIR}/take_device.c)
target_compile_definitions(take_device PRIVATE _GNU_SOURCE __HIP_PLATFORM_AMD__)
target_link_libraries(take_device PRIVATE ${HIP_RUNTIME})

add_executable(application ${CMAKE_CURRENT_LIST_DIR}/../testbed/kfdemu/tests/application.c)
target_compile_definitions(application PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(application PRIVATE ${HIP_RUNTIME} pthread)
