# Tests of what compiles and what does not. They run nothing that ThreadSanitizer could watch.
if(SHARDLESS_SANITIZER STREQUAL "thread")
  return()
endif()

set(includes "$<TARGET_PROPERTY:shardless_core,INTERFACE_INCLUDE_DIRECTORIES>")
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fdiagnostics-color=never "-I$<JOIN:${includes},$<SEMICOLON>-I>")
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  list(APPEND compile -ferror-limit=0)
endif()

function(compiler_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" ${ARGN} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES LABELS misuse TIMEOUT 600)
endfunction()

compiler_test(Misuse.FailsToCompileWithAMessageThatNamesTheRule check.cmake)

set(pages games messages layers persistence shooter)
if(TARGET EnTT::EnTT)
  list(APPEND pages hooks)
  list(APPEND compile "-I$<JOIN:$<TARGET_PROPERTY:EnTT::EnTT,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
endif()
compiler_test(Manual.ItsSamplesCompileAsOneProgram/README manual.cmake
              -DMANUAL=${PROJECT_SOURCE_DIR}/README.md -DPROGRAM=${CMAKE_CURRENT_BINARY_DIR}/readme.cpp)
foreach(page IN LISTS pages)
  compiler_test(Manual.ItsSamplesCompileAsOneProgram/${page} manual.cmake
                -DMANUAL=${PROJECT_SOURCE_DIR}/docs/${page}.md -DPROGRAM=${CMAKE_CURRENT_BINARY_DIR}/${page}.cpp)
endforeach()
