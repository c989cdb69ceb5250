# The man pages and completions, written into share/ of the build tree by a program that reads the commands' definitions.

file(GLOB sources CONFIGURE_DEPENDS tools/manual/*.cpp)
add_executable(write_manual ${sources})
stepcheck_unity_by_directory(write_manual ${sources})
target_include_directories(write_manual PRIVATE tools)
target_link_libraries(write_manual PRIVATE stepcheck_core)
target_compile_definitions(write_manual PRIVATE STEPCHECK_DESCRIPTION="${PROJECT_DESCRIPTION}")
target_link_options(write_manual PRIVATE ${STEPCHECK_STATIC_RUNTIME})

set(STEPCHECK_SHARE ${PROJECT_BINARY_DIR}/share)
set(markdown ${STEPCHECK_GENERATED}/manual)
set(pages stepcheck-topics stepcheck-findings stepcheck-messages)
list(TRANSFORM pages REPLACE "(.+)" "${markdown}/\\1.md" OUTPUT_VARIABLE outputs)
add_custom_command(OUTPUT ${outputs}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${STEPCHECK_SHARE}/man/man1
  COMMAND write_manual ${STEPCHECK_SHARE} ${markdown}
  DEPENDS write_manual COMMENT "Writing man pages and completions" VERBATIM)

find_program(PANDOC pandoc)
if(PANDOC)
  foreach(page IN LISTS pages)
    string(TOUPPER ${page} title)
    add_custom_command(OUTPUT ${STEPCHECK_SHARE}/man/man7/${page}.7
      COMMAND ${CMAKE_COMMAND} -E make_directory ${STEPCHECK_SHARE}/man/man7
      COMMAND ${PANDOC} --standalone --from markdown_strict+pipe_tables+backtick_code_blocks+intraword_underscores-raw_html
              --to man -M title=${title} -M section=7 -M "footer=stepcheck ${PROJECT_VERSION}"
              --output ${STEPCHECK_SHARE}/man/man7/${page}.7 ${markdown}/${page}.md
      DEPENDS ${markdown}/${page}.md COMMENT "Writing ${page}.7" VERBATIM)
    list(APPEND outputs ${STEPCHECK_SHARE}/man/man7/${page}.7)
  endforeach()
  stepcheck_summarize("man pages" "commands, topics, findings and messages")
else()
  stepcheck_summarize("man pages" "commands only, for want of pandoc; 'stepcheck explain' shows the rest")
endif()
add_custom_target(manual ALL DEPENDS ${outputs})
