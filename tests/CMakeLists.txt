find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
include(GoogleTest)

# ThreadSanitizer has nothing to find in these folders.
set(single_threaded_folders core life)

# One program for each folder of tests.
function(shardless_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder} ${sources})
  if(SHARDLESS_SANITIZER STREQUAL "thread" AND folder IN_LIST single_threaded_folders)
    set_target_properties(test_${folder} PROPERTIES EXCLUDE_FROM_ALL ON)
  else()
    gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${folder} TIMEOUT 600)
  endif()
  set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(test_${folder} PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(test_${folder} PRIVATE ${ARGN} GTest::gmock_main fmt::fmt)
endfunction()

shardless_tests(core shardless_core)

if(TARGET life_pattern)
  shardless_tests(life life_pattern)
  target_compile_definitions(test_life PRIVATE LIFE_PATTERNS="${PROJECT_SOURCE_DIR}/examples/life/patterns")
endif()
