# The library that holds all of src/ but the workers, and the program on top of it.

set(STEPCHECK_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${STEPCHECK_GENERATED})

# Under STEPCHECK_UNITY, compiles the sources of each layer as one unit.
function(stepcheck_unity_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${STEPCHECK_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    string(REGEX REPLACE "^[^/]*/([^/]*)/.*" "\\1" group ${path})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS data/* docs/findings/*.md docs/topics/*.md slurm/exercises/*)
add_custom_command(OUTPUT ${STEPCHECK_GENERATED}/embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
          -DOUTPUT=${STEPCHECK_GENERATED}/embedded_files.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded} cmake/embed.cmake
  COMMENT "Embedding data and pages" VERBATIM)

file(GLOB base_sources CONFIGURE_DEPENDS src/base/*.cpp src/model/*.cpp src/os/*.cpp)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/((base|model|os|worker)/[^/]*|main\\.cpp)$")

# Workers link only this, so that our hwloc cannot take the place of the one that MPI brings.
add_library(stepcheck_base STATIC ${base_sources} ${STEPCHECK_GENERATED}/embedded_files.cpp)
target_include_directories(stepcheck_base PUBLIC src)
target_compile_definitions(stepcheck_base PUBLIC STEPCHECK_VERSION="${PROJECT_VERSION}")
target_link_libraries(stepcheck_base PUBLIC stepcheck_headers)

add_library(stepcheck_core STATIC ${core_sources})
target_link_libraries(stepcheck_core PUBLIC stepcheck_base stepcheck_libraries)
if(TARGET stepcheck_bash)
  target_link_libraries(stepcheck_core PRIVATE stepcheck_bash)
  set_source_files_properties(src/lint/shell/syntax.cpp PROPERTIES COMPILE_DEFINITIONS STEPCHECK_HAS_BASH_GRAMMAR)
endif()

# These compile a whole third-party library, and seldom change.
list(FILTER base_sources EXCLUDE REGEX "/(format|toml)\\.cpp$")
list(FILTER core_sources EXCLUDE REGEX "/(cli/arguments|shell/syntax)\\.cpp$")
stepcheck_unity_by_directory(stepcheck_base ${base_sources})
stepcheck_unity_by_directory(stepcheck_core ${core_sources})

add_executable(stepcheck src/main.cpp)
target_link_libraries(stepcheck PRIVATE stepcheck_core)
target_link_options(stepcheck PRIVATE ${STEPCHECK_STATIC_RUNTIME})
set_target_properties(stepcheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
