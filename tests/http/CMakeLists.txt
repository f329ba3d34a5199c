# Each NAME.test.js is one test, of real games by their HTTP port.
find_program(SHARDLESS_PROMTOOL promtool HINTS ${PROJECT_SOURCE_DIR}/build/tools)

function(http_test name)
  node_test(Http ${name} NEEDS ${ARGN} PROGRAMS walkers shardless hello hello_bots arena
            ENVIRONMENT PROMTOOL_PROGRAM=${SHARDLESS_PROMTOOL})
endfunction()

http_test(api)
http_test(access)
http_test(monitoring SHARDLESS_PROMTOOL hello)
http_test(cluster SHARDLESS_PROMTOOL hello PkgConfig::nats)
if(NOT SHARDLESS_SANITIZER)
  http_test(mpi PkgConfig::mpi)
  http_test(demo arena)
endif()
