# stepcheck_bash: tree-sitter and its grammar of bash, which `lint` reads scripts with. Without them all else is built.

set(STEPCHECK_BASH_GRAMMAR "$ENV{STEPCHECK_BASH_GRAMMAR}" CACHE PATH "A copy of tree-sitter-bash 0.23.3; by default it is fetched")
set(STEPCHECK_TREE_SITTER "" CACHE PATH "A copy of tree-sitter's source; by default the system's library, or it is fetched")

include(${CMAKE_CURRENT_LIST_DIR}/fetch_source.cmake)

set(grammar "${STEPCHECK_BASH_GRAMMAR}")
if(NOT grammar)
  stepcheck_fetch_grammar(grammar ${PROJECT_BINARY_DIR}/_deps/tree-sitter-bash)
endif()

set(runtime "${STEPCHECK_TREE_SITTER}")
find_path(tree_sitter_INCLUDE_DIR tree_sitter/api.h HINTS ENV CPATH)
find_library(tree_sitter_LIBRARY libtree-sitter.a HINTS ENV LIBRARY_PATH)
if(grammar AND NOT runtime AND NOT (tree_sitter_INCLUDE_DIR AND tree_sitter_LIBRARY))
  stepcheck_fetch_source(runtime HOME ${PROJECT_BINARY_DIR}/_deps/tree-sitter NAME tree-sitter VERSION 0.21.1 TAG 0.22.6
                         INSIDE /vendor/tree-sitter FILE lib/src/lib.c
                         SHA256 49d8edf6b34cd719a3e44a0ce154211f996039eee6b6a4b297c3e84f766d6d70)
endif()

if(NOT grammar OR NOT (runtime OR (tree_sitter_INCLUDE_DIR AND tree_sitter_LIBRARY)))
  message(WARNING "tree-sitter could not be fetched, so this build has no 'lint'. See \"Offline\" in docs/install.md")
  stepcheck_summarize(tree-sitter-bash "not found, so there is no lint")
  return()
endif()

enable_language(C)
add_library(stepcheck_bash STATIC ${grammar}/src/parser.c ${grammar}/src/scanner.c)
target_compile_options(stepcheck_bash PRIVATE -w -O2)
if(runtime)
  target_sources(stepcheck_bash PRIVATE ${runtime}/lib/src/lib.c)
  target_include_directories(stepcheck_bash SYSTEM PUBLIC ${runtime}/lib/include PRIVATE ${runtime}/lib/src)
else()
  target_include_directories(stepcheck_bash SYSTEM INTERFACE ${tree_sitter_INCLUDE_DIR})
  target_link_libraries(stepcheck_bash PUBLIC ${tree_sitter_LIBRARY})
endif()
stepcheck_summarize(tree-sitter-bash "from ${grammar}")
