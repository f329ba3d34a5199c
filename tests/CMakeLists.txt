find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)
include(support/compiler_test.cmake)
include(support/node_test.cmake)

# Tests take far longer to compile than to run. The examples cover game code at full optimisation.
add_compile_options(-O0)

# One precompiled header serves all folders.
file(CONFIGURE OUTPUT headers.cpp CONTENT "")
add_library(test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/headers.cpp)
target_link_libraries(test_headers PRIVATE shardless_core GTest::gmock_main fmt::fmt)
target_precompile_headers(test_headers PRIVATE <gmock/gmock.h> <shardless/shardless.hpp>)

# ThreadSanitizer leaves these folders out. They use one thread, or threads only as others do too.
set(folders_without_tsan arena compatibility core examples life messages nats pile replication shooter simulation tool)

# One program for each folder of tests.
function(shardless_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder} ${sources})
  if(SHARDLESS_SANITIZER STREQUAL "thread" AND folder IN_LIST folders_without_tsan)
    set_target_properties(test_${folder} PROPERTIES EXCLUDE_FROM_ALL ON)
  else()
    set(filter "*")
    if(SHARDLESS_SANITIZER)
      # These mostly wait for leases and elections, in code that others cover.
      set(filter "-*Slowly.*")
    endif()
    gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST TEST_FILTER ${filter} PROPERTIES LABELS ${folder} TIMEOUT 600)
  endif()
  # A folder's files instantiate much the same templates, so they compile as one.
  set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                        UNITY_BUILD ${SHARDLESS_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(test_${folder} PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(test_${folder} PRIVATE ${ARGN} GTest::gmock_main fmt::fmt)
  get_target_property(no_headers test_headers DISABLE_PRECOMPILE_HEADERS)
  if(folder MATCHES "^(layout|simulation)$")
    # These run for long enough to repay it.
    target_compile_options(test_${folder} PRIVATE -O1)
  elseif(NOT no_headers AND NOT folder MATCHES "^(bench|cluster|pile)$")
    # Those three include none of the engine.
    target_link_libraries(test_${folder} PRIVATE shardless_core)
    target_precompile_headers(test_${folder} REUSE_FROM test_headers)
  endif()
endfunction()

shardless_tests(core shardless_core absl::inlined_vector)
shardless_tests(world shardless_world absl::flat_hash_map)

# With EnTT, the tests that link this cover both stores.
add_library(test_stores INTERFACE)
if(TARGET shardless::entt)
  target_link_libraries(test_stores INTERFACE shardless::entt)
  target_compile_definitions(test_stores INTERFACE WITH_ENTT)
endif()
shardless_tests(layout shardless_storage test_stores rapidcheck)
shardless_tests(messages shardless_world test_stores absl::flat_hash_map)
add_subdirectory(misuse)

if(TARGET life_pattern)
  shardless_tests(life life_pattern)
  target_compile_definitions(test_life PRIVATE LIFE_PATTERNS="${PROJECT_SOURCE_DIR}/examples/life/patterns")
endif()

find_package(nlohmann_json REQUIRED)
add_library(test_process STATIC support/process.cpp support/process_report.cpp)
target_compile_features(test_process PUBLIC cxx_std_20)
target_include_directories(test_process PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_process PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

add_library(test_nats_servers STATIC support/nats_servers.cpp)
target_include_directories(test_nats_servers PUBLIC ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_nats_servers PUBLIC shardless_net PRIVATE shardless_connection fmt::fmt nlohmann_json::nlohmann_json)

# Tells the tests that link it which kinds of cluster there are.
add_library(test_clusters INTERFACE)
if(TARGET PkgConfig::nats)
  target_compile_definitions(test_clusters INTERFACE WITH_NATS)
endif()
if(TARGET PkgConfig::mpi)
  target_compile_definitions(test_clusters INTERFACE WITH_MPI)
endif()

# Makes the path of each program a macro in a folder's tests: FLOCK_PROGRAM for flock.
function(shardless_test_programs folder)
  foreach(program IN LISTS ARGN)
    string(TOUPPER ${program} name)
    add_dependencies(test_${folder} ${program})
    target_compile_definitions(test_${folder} PRIVATE ${name}_PROGRAM="$<TARGET_FILE:${program}>")
  endforeach()
endfunction()

add_executable(walkers app/game/main.cpp)
set_target_properties(walkers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(walkers PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(walkers PRIVATE shardless::server)
shardless_tests(app shardless_app test_process)
shardless_test_programs(app walkers)
target_compile_definitions(test_app PRIVATE REPOSITORY="${PROJECT_SOURCE_DIR}")
shardless_tests(layers shardless_world test_process)
shardless_test_programs(layers walkers)

add_executable(shop storage/shop/main.cpp)
set_target_properties(shop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(shop PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(shop PRIVATE shardless::server SQLite::SQLite3)
shardless_tests(storage shardless_storage test_process)
shardless_test_programs(storage shop walkers)
target_compile_definitions(test_storage PRIVATE STORED_FORMATS="${CMAKE_CURRENT_SOURCE_DIR}/storage/formats")

file(GLOB simulated_sources support/simulated/*.cpp)
add_library(test_simulated STATIC ${simulated_sources})
target_include_directories(test_simulated PUBLIC ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_simulated PUBLIC shardless_net PRIVATE absl::flat_hash_map fmt::fmt Threads::Threads)
target_compile_options(test_simulated PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(test_simulated PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD})

shardless_tests(wire shardless_cluster test_simulated test_nats_servers test_process)
if(TARGET PkgConfig::nats)
  target_compile_definitions(test_wire PRIVATE WITH_NATS)
endif()
if(TARGET PkgConfig::mpi)
  add_executable(ranks wire/ranks/main.cpp)
  set_target_properties(ranks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(ranks PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(ranks PRIVATE shardless_cluster fmt::fmt)
  shardless_test_programs(wire ranks)
endif()

shardless_tests(connection shardless_connection OpenSSL::Crypto PkgConfig::sodium Threads::Threads)
if(NOT SHARDLESS_SANITIZER)
  # Sanitizers replace operator new themselves.
  target_sources(test_connection PRIVATE connection/counted/allocation_test.cpp)
endif()

shardless_tests(replication shardless::testing absl::flat_hash_map)

shardless_tests(shooter shardless::shooter shardless::testing)
if(TARGET arena_server)
  shardless_tests(arena arena_server shardless::testing)
endif()

shardless_tests(gateway shardless_testing test_nats_servers test_process test_clusters absl::flat_hash_map absl::strings)
if(TARGET hello)
  shardless_test_programs(gateway hello hello_bots hello_client shardless)
endif()

shardless_tests(simulation shardless_cluster test_simulated)
target_compile_definitions(test_simulation PRIVATE USUAL_SEEDS=$<IF:$<BOOL:${SHARDLESS_SANITIZER}>,20,200>)

shardless_tests(tool shardless_storage test_process)
shardless_test_programs(tool shardless)

if(TARGET PkgConfig::nats)
  shardless_tests(nats shardless_storage test_simulated test_nats_servers test_process absl::strings OpenSSL::SSL PkgConfig::sodium)
  shardless_test_programs(nats shardless walkers)
endif()

if(TARGET PkgConfig::nats)
  add_executable(herd cluster/herd/main.cpp)
  set_target_properties(herd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(herd PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(herd PRIVATE shardless::server)
  shardless_tests(cluster test_nats_servers test_process test_clusters)
  shardless_test_programs(cluster herd shop)
endif()

if(SHARDLESS_BUILD_EXAMPLES)
  find_package(PNG REQUIRED)
  shardless_tests(examples life_pattern shardless_storage test_process test_stores test_clusters PNG::PNG)
  shardless_test_programs(examples flock life epidemic melt)
  if(TARGET shockwave)
    shardless_test_programs(examples shockwave)
  endif()
  target_compile_definitions(test_examples PRIVATE MELT_LATTICE="${PROJECT_SOURCE_DIR}/examples/melt/lattice.lmp")
  target_compile_definitions(test_examples PRIVATE LIFE_PATTERNS="${PROJECT_SOURCE_DIR}/examples/life/patterns")
endif()

if(TARGET pile)
  shardless_tests(pile shardless_core test_process)
  shardless_test_programs(pile pile)
endif()

if(TARGET flock_baseline)
  shardless_tests(bench test_process)
  shardless_test_programs(bench run_benchmarks flock_baseline flock bench_messages messages_baseline bench_layers melt
                          bench_arena bench_ecs bench_faults bench_scenery bench_inspector bench_snapshot bench_traffic bench_crowd crowd_baseline)
  if(TARGET PkgConfig::nats AND TARGET PkgConfig::mpi)
    target_compile_definitions(test_bench PRIVATE WITH_CLUSTERS)
  endif()
endif()

if(NOT SHARDLESS_SANITIZER STREQUAL "thread")
  enable_language(C)
  shardless_tests(compatibility shardless::shooter shardless::testing test_process)
  add_subdirectory(compatibility)
  add_subdirectory(c)
endif()
add_subdirectory(browser)
add_subdirectory(manual)
add_subdirectory(http)
add_subdirectory(native)

if(SHARDLESS_SANITIZER STREQUAL "address" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_subdirectory(fuzz)
endif()
