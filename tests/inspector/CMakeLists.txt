# Each NAME.test.js is one test, of real games by their HTTP port.
find_program(SHARDLESS_PROMTOOL promtool HINTS ${PROJECT_SOURCE_DIR}/build/tools)

add_executable(troubles troubles/main.cpp)
set_target_properties(troubles PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(troubles PRIVATE shardless::server)

function(http_test name)
  node_test(Http ${name} NEEDS ${ARGN} PROGRAMS walkers troubles shardless hello hello_bots
            ENVIRONMENT PROMTOOL_PROGRAM=${SHARDLESS_PROMTOOL})
endfunction()

http_test(api)
http_test(access)
http_test(clients hello)
# Before version 22, Node takes its WebSocket from a package.
find_path(SHARDLESS_WS_PACKAGE ws/package.json PATHS ${PROJECT_SOURCE_DIR}/node_modules NO_DEFAULT_PATH)
http_test(troubles SHARDLESS_PROMTOOL SHARDLESS_WS_PACKAGE PkgConfig::nats)
http_test(monitoring SHARDLESS_PROMTOOL hello)
http_test(cluster SHARDLESS_PROMTOOL hello PkgConfig::nats)
# It waits for a minute, so it starts early and does not end the run alone.
set_tests_properties(Http.cluster PROPERTIES COST 60)
if(NOT SHARDLESS_SANITIZER)
  http_test(mpi PkgConfig::mpi)
  node_test(Http demo NEEDS arena PROGRAMS arena)
endif()
