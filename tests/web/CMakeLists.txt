# Each NAME.test.js is one test. It finds the program flock in FLOCK_PROGRAM, and so on.
set(programs flock life epidemic melt hello hello_bots shardless walkers shop herd medley medley_recorder
    arena arena_recorder rooms)

option(SHARDLESS_BROWSER_TESTS "Run the tests that need Node and Chromium" ON)
if(SHARDLESS_SANITIZER OR NOT SHARDLESS_BUILD_EXAMPLES)
  return()
endif()

add_executable(medley medley/server.cpp)
target_link_libraries(medley PRIVATE shardless::server)
add_executable(medley_recorder medley/recorder.cpp)
target_include_directories(medley_recorder PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(medley_recorder PRIVATE shardless::client absl::flat_hash_map fmt::fmt)
add_executable(arena_recorder arena/recorder.cpp)
target_link_libraries(arena_recorder PRIVATE arena_rules shardless::server fmt::fmt)
set_target_properties(medley medley_recorder arena_recorder
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(NOT SHARDLESS_BROWSER_TESTS)
  return()
endif()

find_program(SHARDLESS_NODE node)
find_program(SHARDLESS_CHROMIUM NAMES chromium chromium-browser google-chrome)
if(NOT SHARDLESS_NODE OR NOT SHARDLESS_CHROMIUM)
  if(SHARDLESS_REQUIRE_OPTIONAL)
    message(FATAL_ERROR "SHARDLESS_REQUIRE_OPTIONAL is on, and Node or Chromium is not installed")
  elseif(NOT SHARDLESS_BROWSER_MISSING)
    message(NOTICE "Leaving out the browser tests. They need Debian's nodejs, npm and chromium.")
    set(SHARDLESS_BROWSER_MISSING ON CACHE INTERNAL "")
  endif()
  return()
endif()
unset(SHARDLESS_BROWSER_MISSING CACHE)

# That game is in ../inspector, which comes later.
set(environment "TROUBLES_PROGRAM=$<TARGET_FILE:troubles>")
foreach(program IN LISTS programs)
  if(TARGET ${program})
    string(TOUPPER ${program} name)
    list(APPEND environment "${name}_PROGRAM=$<TARGET_FILE:${program}>")
  endif()
endforeach()

# The game of `shardless new`, which is otherwise left out of the build.
add_custom_target(starter_server ALL)
add_dependencies(starter_server server)
list(APPEND environment "STARTER_PROGRAM=$<TARGET_FILE:server>")

file(GLOB files CONFIGURE_DEPENDS *.test.js)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME Browser.${name} COMMAND ${SHARDLESS_NODE} --test ${file})
  set_tests_properties(Browser.${name} PROPERTIES LABELS web TIMEOUT 600 ENVIRONMENT "${environment}")
endforeach()
