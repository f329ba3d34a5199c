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
target_link_libraries(test_headers PRIVATE shardless_base GTest::gmock_main fmt::fmt)
target_precompile_headers(test_headers PRIVATE <gmock/gmock.h> <shardless/shardless.hpp>)

# ThreadSanitizer leaves these programs out. They use one thread, or threads only as others do too.
set(programs_without_tsan arena base cell compatibility examples life nats pile replication shooter simulation tool)

# shardless_tests(NAME [FOLDERS ...] LINK ...) makes the program test_NAME of the files that lie directly in FOLDERS, by
# default in the folder NAME. Folders that share fixtures share a program, which then compiles those once.
function(shardless_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "FOLDERS;LINK")
  if(NOT tests_FOLDERS)
    set(tests_FOLDERS ${name})
  endif()
  list(TRANSFORM tests_FOLDERS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(test_${name} ${sources})
  if(SHARDLESS_SANITIZER STREQUAL "thread" AND name IN_LIST programs_without_tsan)
    set_target_properties(test_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  else()
    set(filter "*")
    if(SHARDLESS_SANITIZER)
      # These mostly wait for leases and elections, in code that others cover.
      set(filter "-*Slowly.*")
    endif()
    # `ctest -L` looks for its text anywhere in the label.
    list(JOIN tests_FOLDERS "," label)
    gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST TEST_FILTER ${filter} PROPERTIES LABELS ${label} TIMEOUT 600)
  endif()
  # A program's files instantiate much the same templates, so they compile as one.
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                        UNITY_BUILD ${SHARDLESS_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(test_${name} PRIVATE ${tests_LINK} GTest::gmock_main fmt::fmt)
  get_target_property(no_headers test_headers DISABLE_PRECOMPILE_HEADERS)
  if(name MATCHES "^(layouts|simulation)$")
    # These run for long enough to repay it.
    target_compile_options(test_${name} PRIVATE -O1)
  elseif(NOT no_headers AND NOT name MATCHES "^(bench|cluster|pile)$")
    # Those three include none of the engine.
    target_link_libraries(test_${name} PRIVATE shardless_base)
    target_precompile_headers(test_${name} REUSE_FROM test_headers)
  endif()
endfunction()

shardless_tests(base LINK shardless_base absl::inlined_vector)
shardless_tests(world FOLDERS ecs world LINK shardless_world absl::flat_hash_map)

# With EnTT, the tests that link this cover both stores.
add_library(test_stores INTERFACE)
if(TARGET shardless::entt)
  target_link_libraries(test_stores INTERFACE shardless::entt)
  target_compile_definitions(test_stores INTERFACE WITH_ENTT)
endif()
shardless_tests(layouts FOLDERS world/layouts LINK shardless_persistence test_stores rapidcheck)
shardless_tests(cell FOLDERS cell/faults cell/hooks cell/messages entt LINK shardless_world test_stores absl::flat_hash_map)
add_subdirectory(cell/misuse)

if(TARGET life_pattern)
  shardless_tests(life FOLDERS examples/life LINK life_pattern)
  target_compile_definitions(test_life PRIVATE LIFE_PATTERNS="${PROJECT_SOURCE_DIR}/examples/life/patterns")
endif()

find_package(nlohmann_json REQUIRED)
add_library(test_process STATIC support/process.cpp support/process_report.cpp)
target_compile_features(test_process PUBLIC cxx_std_20)
target_include_directories(test_process PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_process PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

add_library(test_nats_servers STATIC support/nats_servers.cpp)
target_include_directories(test_nats_servers PUBLIC ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_nats_servers PUBLIC shardless_nats PRIVATE shardless_transport fmt::fmt nlohmann_json::nlohmann_json)

# Tells the tests that link it which kinds of cluster there are.
add_library(test_clusters INTERFACE)
if(TARGET PkgConfig::nats)
  target_compile_definitions(test_clusters INTERFACE WITH_NATS)
endif()
if(TARGET PkgConfig::mpi)
  target_compile_definitions(test_clusters INTERFACE WITH_MPI)
endif()

# Makes the path of each program a macro in the tests of `name`: FLOCK_PROGRAM for flock.
function(shardless_test_programs name)
  foreach(program IN LISTS ARGN)
    string(TOUPPER ${program} macro)
    add_dependencies(test_${name} ${program})
    target_compile_definitions(test_${name} PRIVATE ${macro}_PROGRAM="$<TARGET_FILE:${program}>")
  endforeach()
endfunction()

add_executable(walkers server/game/main.cpp)
set_target_properties(walkers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(walkers PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(walkers PRIVATE shardless::server)
shardless_tests(server FOLDERS server server/driver server/flags server/gateways server/report
                LINK shardless_server test_process absl::flat_hash_map)
shardless_test_programs(server walkers)
target_compile_definitions(test_server PRIVATE REPOSITORY="${PROJECT_SOURCE_DIR}")
shardless_tests(layers FOLDERS cell/layers LINK shardless_world test_process)
shardless_test_programs(layers walkers)

add_executable(rooms support/rooms/main.cpp)
set_target_properties(rooms PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(rooms PRIVATE shardless::server shardless::shooter)

add_executable(shop persistence/shop/main.cpp)
set_target_properties(shop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(shop PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(shop PRIVATE shardless::server SQLite::SQLite3)
shardless_tests(persistence FOLDERS persistence persistence/journal persistence/recording persistence/services
                persistence/snapshot persistence/sqlite persistence/storage LINK shardless_persistence test_process)
shardless_test_programs(persistence shop walkers)
target_compile_definitions(test_persistence PRIVATE STORED_FORMATS="${CMAKE_CURRENT_SOURCE_DIR}/persistence/formats")

file(GLOB simulated_sources support/simulated/*.cpp)
add_library(test_simulated STATIC ${simulated_sources})
target_include_directories(test_simulated PUBLIC ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_simulated PUBLIC shardless_nats PRIVATE absl::flat_hash_map fmt::fmt Threads::Threads)
target_compile_options(test_simulated PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(test_simulated PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD})

shardless_tests(wire FOLDERS cluster/wire LINK shardless_cluster test_simulated test_nats_servers test_process)
if(TARGET PkgConfig::nats)
  target_compile_definitions(test_wire PRIVATE WITH_NATS)
endif()
if(TARGET PkgConfig::mpi)
  add_executable(ranks cluster/wire/ranks/main.cpp)
  set_target_properties(ranks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(ranks PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(ranks PRIVATE shardless_cluster fmt::fmt)
  shardless_test_programs(wire ranks)
endif()

shardless_tests(transport FOLDERS protocol transport LINK shardless_transport OpenSSL::Crypto PkgConfig::sodium Threads::Threads)
if(NOT SHARDLESS_SANITIZER)
  # Sanitizers replace operator new themselves.
  target_sources(test_transport PRIVATE transport/counted/allocation_test.cpp)
endif()

shardless_tests(replication FOLDERS client gateway/encoding gateway/interest protocol/format replication
                LINK shardless::testing absl::flat_hash_map)

shardless_tests(shooter LINK shardless::shooter shardless::testing)
if(TARGET arena_server)
  shardless_tests(arena FOLDERS examples/arena LINK arena_server shardless::testing)
endif()

shardless_tests(gateway LINK shardless_testing test_nats_servers test_process test_clusters absl::flat_hash_map absl::strings)
if(TARGET hello)
  shardless_test_programs(gateway hello hello_bots hello_client shardless)
endif()

shardless_tests(simulation FOLDERS cluster/simulation LINK shardless_cluster test_simulated)
target_compile_definitions(test_simulation PRIVATE USUAL_SEEDS=$<IF:$<BOOL:${SHARDLESS_SANITIZER}>,8,200>)

shardless_tests(tool LINK shardless_persistence test_process)
shardless_test_programs(tool shardless)

if(TARGET PkgConfig::nats)
  shardless_tests(nats FOLDERS nats persistence/jetstream
                  LINK shardless_persistence test_simulated test_nats_servers test_process absl::strings OpenSSL::SSL PkgConfig::sodium)
  shardless_test_programs(nats shardless walkers)
endif()

if(TARGET PkgConfig::nats)
  add_executable(herd cluster/processes/herd/main.cpp)
  set_target_properties(herd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(herd PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(herd PRIVATE shardless::server)
  shardless_tests(cluster FOLDERS cluster/processes LINK test_nats_servers test_process test_clusters)
  shardless_test_programs(cluster herd shop)
endif()

if(SHARDLESS_BUILD_EXAMPLES)
  find_package(PNG REQUIRED)
  shardless_tests(examples LINK life_pattern shardless_persistence test_process test_stores test_clusters PNG::PNG)
  shardless_test_programs(examples flock life epidemic melt)
  if(TARGET shockwave)
    shardless_test_programs(examples shockwave)
  endif()
  target_compile_definitions(test_examples PRIVATE MELT_LATTICE="${PROJECT_SOURCE_DIR}/examples/melt/lattice.lmp")
  target_compile_definitions(test_examples PRIVATE LIFE_PATTERNS="${PROJECT_SOURCE_DIR}/examples/life/patterns")
endif()

if(TARGET pile)
  shardless_tests(pile FOLDERS examples/pile LINK shardless_base test_process)
  shardless_test_programs(pile pile)
endif()

if(TARGET flock_baseline)
  shardless_tests(bench LINK test_process)
  shardless_test_programs(bench run_benchmarks flock_baseline flock bench_messages messages_baseline bench_layers melt
                          bench_arena bench_ecs bench_faults bench_scenery bench_inspector bench_snapshot bench_traffic bench_crowd crowd_baseline
                          flock_lanes bench_everyday everyday_baseline bench_spaces)
  shardless_test_programs(bench bench_chain bench_features bench_tables bench_tally plaza_server plaza_viewer)
  if(TARGET PkgConfig::nats AND TARGET PkgConfig::mpi)
    target_compile_definitions(test_bench PRIVATE WITH_CLUSTERS)
  endif()
endif()

if(NOT SHARDLESS_SANITIZER STREQUAL "thread")
  enable_language(C)
  shardless_tests(compatibility LINK shardless::shooter shardless::testing test_process)
  add_subdirectory(compatibility)
  add_subdirectory(client/c)
endif()
add_subdirectory(web)
add_subdirectory(manual)
add_subdirectory(inspector)
add_subdirectory(examples/native)
shardless_precompile(game arena_recorder herd medley rooms shop troubles walkers)

if(SHARDLESS_SANITIZER STREQUAL "address" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_subdirectory(fuzz)
endif()
