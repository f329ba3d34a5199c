# Checks misuse.cpp with the compiler command in COMPILE. One run makes all the mistakes, because parsing
# the headers takes most of the time.
cmake_minimum_required(VERSION 3.25)

set(source ${CMAKE_CURRENT_LIST_DIR}/misuse.cpp)
set(ENV{LC_ALL} C)

execute_process(COMMAND ${COMPILE} -fsyntax-only ${source} RESULT_VARIABLE failed ERROR_VARIABLE output)
if(failed)
  message(FATAL_ERROR "The correct game does not compile:\n${output}")
endif()

execute_process(COMMAND ${COMPILE} -fsyntax-only -DMAKE_MISTAKES ${source} ERROR_VARIABLE output)

# These characters would break a CMake list. As a dot, each still matches itself.
file(READ ${source} text)
string(REGEX REPLACE "[][;]" "." text "${text}")
string(REPLACE "\n" ";" lines "${text}")

set(next_line 1)
set(checked 0)
foreach(line IN LISTS lines)
  math(EXPR next_line "${next_line} + 1")
  if(line MATCHES "^ *// error: (.+)")
    set(wanted "error: [^\n]*${CMAKE_MATCH_1}")
  elseif(line MATCHES "^ *// error on the next line: (.+)")
    set(wanted "misuse.cpp:${next_line}:[0-9]+: error: [^\n]*(${CMAKE_MATCH_1})")
  else()
    continue()
  endif()
  string(REPLACE ".*" "[^\n]*" wanted "${wanted}")
  math(EXPR checked "${checked} + 1")
  if(NOT output MATCHES "${wanted}")
    string(APPEND missing "misuse.cpp:${next_line}: ${line}\n")
  endif()
endforeach()

if(missing OR checked EQUAL 0)
  message(FATAL_ERROR "${output}\nThe compiler did not report:\n${missing}")
endif()
message(STATUS "${checked} mistakes were reported")
