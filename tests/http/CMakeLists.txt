# Each NAME.test.js is one test, of real games by their HTTP port. They need Node, but none of its packages.
find_program(SHARDLESS_NODE node)
find_program(SHARDLESS_PROMTOOL promtool HINTS ${PROJECT_SOURCE_DIR}/build/tools)

set(environment "")
foreach(program IN ITEMS walkers shardless hello hello_bots)
  if(TARGET ${program})
    string(TOUPPER ${program} name)
    list(APPEND environment "${name}_PROGRAM=$<TARGET_FILE:${program}>")
  endif()
endforeach()

function(http_test name)
  foreach(need IN ITEMS SHARDLESS_NODE ${ARGN})
    if(NOT ${need} AND NOT TARGET ${need})
      # The lint preset runs no tests, so this cannot be an error while configuring.
      add_test(NAME Http.${name} COMMAND ${CMAKE_COMMAND} -E echo "it needs ${need}")
      if(SHARDLESS_REQUIRE_OPTIONAL)
        set_tests_properties(Http.${name} PROPERTIES LABELS http WILL_FAIL ON)
      else()
        set_tests_properties(Http.${name} PROPERTIES LABELS http SKIP_REGULAR_EXPRESSION "it needs")
      endif()
      return()
    endif()
  endforeach()
  add_test(NAME Http.${name} COMMAND ${SHARDLESS_NODE} --test ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js)
  set_tests_properties(Http.${name} PROPERTIES LABELS http TIMEOUT 600
                       ENVIRONMENT "${environment};PROMTOOL_PROGRAM=${SHARDLESS_PROMTOOL}"
                       ENVIRONMENT_MODIFICATION ${libnats_suppressions})
endfunction()

http_test(api)
http_test(access)
http_test(monitoring SHARDLESS_PROMTOOL hello)
http_test(cluster SHARDLESS_PROMTOOL hello PkgConfig::nats)
if(NOT SHARDLESS_SANITIZER)
  http_test(mpi PkgConfig::mpi)
endif()
