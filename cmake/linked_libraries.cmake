# stepcheck_libraries: hwloc, libelf, zstd and zlib. Archives come first, so that a broken LD_LIBRARY_PATH cannot stop
# the program that has to diagnose it.

include(CheckCXXSourceCompiles)
find_package(PkgConfig QUIET)

add_library(stepcheck_libraries INTERFACE)
# An object of each program, since the linker has passed our own archive by the time that it misses these.
set(archive_gaps ${PROJECT_SOURCE_DIR}/cmake/archive_gaps.cpp)
target_sources(stepcheck_libraries INTERFACE ${archive_gaps})

# Sets `result` to what pkg-config says that an archive needs in turn, as archives where there are any.
function(stepcheck_private_libraries name result)
  set(names ${pc_${name}_STATIC_LIBRARIES})
  list(REMOVE_ITEM names ${name} udev m dl rt pthread)
  set(libraries "")
  foreach(private IN LISTS names)
    find_library(${private}_LIBRARY NAMES lib${private}.a ${private} NAMES_PER_DIR HINTS ${pc_${name}_STATIC_LIBRARY_DIRS})
    if(${private}_LIBRARY)
      list(APPEND libraries ${${private}_LIBRARY})
    endif()
  endforeach()
  set(${result} ${libraries} PARENT_SCOPE)
endfunction()

# Sets `result` to whether a program that makes `call` links with the libraries that follow.
function(stepcheck_links result header directory call)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_INCLUDES ${directory})
  set(CMAKE_REQUIRED_LIBRARIES ${ARGN} m ${CMAKE_DL_LIBS} -pthread)
  string(MD5 key "${ARGN}")
  check_cxx_source_compiles("#include <${header}>\n#include \"${archive_gaps}\"\nint main() { ${call}; }"
                            STEPCHECK_LINKS_${key})
  set(${result} ${STEPCHECK_LINKS_${key}} PARENT_SCOPE)
endfunction()

function(stepcheck_use_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE;HEADER;CALL" "")
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(pc_${name} QUIET ${arg_PACKAGE})
  endif()
  # Modules announce a library in CMAKE_PREFIX_PATH, PKG_CONFIG_PATH, or CPATH and LIBRARY_PATH.
  find_path(${name}_INCLUDE_DIR ${arg_HEADER} HINTS ENV CPATH ${pc_${name}_INCLUDEDIR})
  find_library(${name}_LIBRARY NAMES lib${name}.a ${name} NAMES_PER_DIR HINTS ENV LIBRARY_PATH ${pc_${name}_LIBDIR})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "${arg_PACKAGE} was not found, with its header ${arg_HEADER}. Load its module, "
                        "or add the prefix where it is installed to CMAKE_PREFIX_PATH.")
  endif()

  set(libraries ${${name}_LIBRARY})
  if(libraries MATCHES "\\.a$")
    stepcheck_private_libraries(${name} private)
    list(APPEND libraries ${private})
    stepcheck_links(links ${arg_HEADER} ${${name}_INCLUDE_DIR} "${arg_CALL}" ${libraries})
    if(NOT links)
      string(REGEX REPLACE "\\.a$" ".so" libraries ${${name}_LIBRARY})
    endif()
  endif()
  stepcheck_links(links ${arg_HEADER} ${${name}_INCLUDE_DIR} "${arg_CALL}" ${libraries})
  if(NOT links)
    message(FATAL_ERROR "A program that calls ${arg_CALL} does not link with ${${name}_LIBRARY}, nor with a shared "
                        "library beside it. The compiler's message is in the log under CMakeFiles/.")
  endif()

  target_include_directories(stepcheck_libraries SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(stepcheck_libraries INTERFACE ${libraries})
  list(JOIN libraries " " shown)
  stepcheck_summarize(${arg_PACKAGE} "${shown}")
endfunction()

stepcheck_use_library(hwloc PACKAGE hwloc HEADER hwloc.h CALL "hwloc_topology_set_components(nullptr, 0, nullptr)")
stepcheck_use_library(elf PACKAGE libelf HEADER libelf.h CALL "elf_begin(0, ELF_C_READ, nullptr)")
stepcheck_use_library(zstd PACKAGE libzstd HEADER zstd.h CALL "ZSTD_createDCtx()")
stepcheck_use_library(z PACKAGE zlib HEADER zlib.h CALL "inflateEnd(nullptr)")
target_link_libraries(stepcheck_libraries INTERFACE m ${CMAKE_DL_LIBS})
