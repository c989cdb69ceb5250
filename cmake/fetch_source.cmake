# Fetches the sources of tree-sitter. As a script, it puts the grammar under DESTINATION, and its path in DESTINATION/found.

# Sets `result` to a directory that holds `file`: from the makers' npm package, or else by git. Empty if neither works.
function(stepcheck_fetch_source result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HOME;NAME;VERSION;TAG;SHA256;INSIDE;FILE" "")
  set(home ${arg_HOME})
  set(packed ${home}/${arg_NAME}-${arg_VERSION}.tgz)
  set(places ${home}/package${arg_INSIDE}/${arg_FILE} ${home}/clone/${arg_FILE})
  file(GLOB found ${places})
  find_program(NPM npm)
  find_program(GIT git)
  file(MAKE_DIRECTORY ${home})
  if(NOT found AND NPM)
    execute_process(COMMAND ${NPM} pack --silent --ignore-scripts ${arg_NAME}@${arg_VERSION} WORKING_DIRECTORY ${home}
                    TIMEOUT 120 OUTPUT_QUIET ERROR_QUIET)
    if(EXISTS ${packed})
      file(SHA256 ${packed} sum)
      if(NOT sum STREQUAL arg_SHA256)
        message(FATAL_ERROR "${packed} is not the package that stepcheck was tested with")
      endif()
      file(ARCHIVE_EXTRACT INPUT ${packed} DESTINATION ${home})
    endif()
    file(GLOB found ${places})
  endif()
  if(NOT found AND GIT)
    execute_process(COMMAND ${GIT} clone --quiet --depth 1 --branch v${arg_TAG} https://github.com/tree-sitter/${arg_NAME}.git
                            ${home}/clone TIMEOUT 120 OUTPUT_QUIET ERROR_QUIET)
    file(GLOB found ${places})
  endif()
  string(REPLACE "/${arg_FILE}" "" found "${found}")
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

function(stepcheck_fetch_grammar result home)
  stepcheck_fetch_source(found HOME ${home} NAME tree-sitter-bash VERSION 0.23.3 TAG 0.23.3 FILE src/parser.c
                         SHA256 10f4d67f56e07bc6cc34c49afb34e232269c1e0a19933880dfdb5dd738a8fc7d)
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  stepcheck_fetch_grammar(grammar ${DESTINATION})
  file(WRITE ${DESTINATION}/found "${grammar}")
endif()
