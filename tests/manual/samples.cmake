# Joins the samples of PAGE that are in LANGUAGE into the file PROGRAM, and compiles it with the command in COMPILE.
cmake_minimum_required(VERSION 3.25)

file(READ ${PAGE} rest)
while(rest MATCHES "```${LANGUAGE}\n([^`]*)```(.*)")
  string(APPEND samples "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
endwhile()
if(NOT samples MATCHES "#include <shardless/")
  message(FATAL_ERROR "${PAGE} has no sample that includes the engine")
endif()
file(WRITE ${PROGRAM} "${samples}")
execute_process(COMMAND ${COMPILE} -fsyntax-only ${PROGRAM} COMMAND_ERROR_IS_FATAL ANY)
