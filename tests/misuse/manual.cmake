# Joins the samples of MANUAL into the file PROGRAM, and compiles it with the command in COMPILE.
cmake_minimum_required(VERSION 3.25)

file(READ ${MANUAL} rest)
while(rest MATCHES "```cpp\n([^`]*)```(.*)")
  string(APPEND samples "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
endwhile()
if(NOT samples MATCHES "int main")
  message(FATAL_ERROR "${MANUAL} holds no program")
endif()
file(WRITE ${PROGRAM} "${samples}")
execute_process(COMMAND ${COMPILE} -fsyntax-only ${PROGRAM} COMMAND_ERROR_IS_FATAL ANY)
