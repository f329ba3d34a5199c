set(includes "$<TARGET_PROPERTY:shardless_base,INTERFACE_INCLUDE_DIRECTORIES>")
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fdiagnostics-color=never "-I$<JOIN:${includes},$<SEMICOLON>-I>")
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  list(APPEND compile -ferror-limit=0)
endif()

# Runs a script of the current folder, which gets the command in the variable compile as COMPILE.
function(compiler_test name label script)
  # It runs nothing that ThreadSanitizer could watch.
  if(NOT SHARDLESS_SANITIZER STREQUAL "thread")
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" ${ARGN} -P ${CMAKE_CURRENT_SOURCE_DIR}/${script})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600)
  endif()
endfunction()
