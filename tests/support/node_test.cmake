find_program(SHARDLESS_NODE node)

# Makes NAME.test.js of the current folder one test, which needs Node but none of its packages.
# Each of NEEDS is a target or the variable of a program. ENVIRONMENT gains HELLO_PROGRAM for each of PROGRAMS like hello.
function(node_test suite name)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "NEEDS;PROGRAMS;ENVIRONMENT")
  string(TOLOWER ${suite} label)
  foreach(need IN ITEMS SHARDLESS_NODE ${test_NEEDS})
    if(NOT ${need} AND NOT TARGET ${need})
      # The lint preset runs no tests, so this cannot be an error while configuring.
      add_test(NAME ${suite}.${name} COMMAND ${CMAKE_COMMAND} -E echo "it needs ${need}")
      if(SHARDLESS_REQUIRE_OPTIONAL)
        set_tests_properties(${suite}.${name} PROPERTIES LABELS ${label} WILL_FAIL ON)
      else()
        set_tests_properties(${suite}.${name} PROPERTIES LABELS ${label} SKIP_REGULAR_EXPRESSION "it needs")
      endif()
      return()
    endif()
  endforeach()
  foreach(program IN LISTS test_PROGRAMS)
    if(TARGET ${program})
      string(TOUPPER ${program} variable)
      list(APPEND test_ENVIRONMENT "${variable}_PROGRAM=$<TARGET_FILE:${program}>")
    endif()
  endforeach()
  add_test(NAME ${suite}.${name} COMMAND ${SHARDLESS_NODE} --test ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js)
  set_tests_properties(${suite}.${name} PROPERTIES LABELS ${label} TIMEOUT 600 ENVIRONMENT "${test_ENVIRONMENT}"
                       ENVIRONMENT_MODIFICATION ${libnats_suppressions})
endfunction()
