find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)

include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# The driver starts other programs and compares their reports. Each benchmark gives it one benchmark.cpp.
file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp */benchmark.cpp)
add_executable(run_benchmarks ${driver_sources})
set_target_properties(run_benchmarks PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(run_benchmarks PRIVATE -O0)
target_compile_features(run_benchmarks PRIVATE cxx_std_20)
target_include_directories(run_benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(run_benchmarks PRIVATE shardless_base absl::strings CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

add_executable(bench_messages messages/game.cpp)
target_link_libraries(bench_messages PRIVATE shardless::server)
add_executable(messages_baseline messages/baseline.cpp)
target_link_libraries(messages_baseline PRIVATE shardless_base absl::strings Boost::headers fmt::fmt)

add_executable(bench_everyday everyday/game.cpp)
target_link_libraries(bench_everyday PRIVATE shardless_world fmt::fmt)
add_executable(everyday_baseline everyday/baseline.cpp)
target_link_libraries(everyday_baseline PRIVATE shardless_base fmt::fmt)
# The compiler's default, with which this code is faster than with the engine's options.
set_source_files_properties(everyday/baseline.cpp PROPERTIES COMPILE_OPTIONS -ftrapping-math)
add_executable(bench_spaces spaces/game.cpp)
target_link_libraries(bench_spaces PRIVATE shardless_world fmt::fmt)
add_executable(flock_lanes flock/lanes.cpp)
target_link_libraries(flock_lanes PRIVATE shardless_base fmt::fmt)

add_executable(bench_layers layers/main.cpp)
target_link_libraries(bench_layers PRIVATE shardless_world fmt::fmt)

get_target_property(programs run_benchmarks RUNTIME_OUTPUT_DIRECTORY)
if(NOT programs)
  set(programs ${CMAKE_CURRENT_BINARY_DIR})
endif()
configure_file(melt/lammps.sh ${programs}/melt_lammps COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/examples/melt/lattice.lmp ${programs}/melt_lattice.lmp COPYONLY)
configure_file(cluster/two_ranks.sh ${programs}/two_ranks COPYONLY)
configure_file(cluster/two_deaths.sh ${programs}/two_deaths COPYONLY)

add_executable(bench_traffic traffic/main.cpp)
target_include_directories(bench_traffic PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_traffic PRIVATE shardless_cluster fmt::fmt)

add_executable(bench_crowd crowd/main.cpp crowd/in_memory.cpp crowd/over_udp.cpp crowd/referee.cpp crowd/true_view.cpp)
set_target_properties(bench_crowd PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD})
target_include_directories(bench_crowd PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_crowd PRIVATE shardless::server shardless::testing fmt::fmt nlohmann_json::nlohmann_json)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
add_executable(crowd_baseline crowd/baseline.cpp crowd/baseline_band.cpp crowd/baseline_view.cpp)
target_include_directories(crowd_baseline PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(crowd_baseline PRIVATE shardless_base fmt::fmt hwy::hwy PkgConfig::sodium)

add_executable(bench_arena arena/main.cpp)
target_include_directories(bench_arena PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(bench_arena PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(bench_arena PRIVATE arena_server fmt::fmt nlohmann_json::nlohmann_json)

add_executable(bench_snapshot snapshot/game.cpp)
target_include_directories(bench_snapshot PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_snapshot PRIVATE shardless_persistence fmt::fmt)

foreach(name IN ITEMS chain tables tally)
  add_executable(bench_${name} ecs/${name}.cpp)
  target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(bench_${name} PRIVATE shardless_world shardless_server_base fmt::fmt)
  shardless_precompile(game bench_${name})
endforeach()

add_executable(bench_scenery scenery/game.cpp)
target_link_libraries(bench_scenery PRIVATE shardless_world fmt::fmt)

add_executable(bench_faults faults/game.cpp)
target_link_libraries(bench_faults PRIVATE shardless_world fmt::fmt)

add_executable(bench_inspector inspector/game.cpp)
target_include_directories(bench_inspector PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_inspector PRIVATE shardless_server fmt::fmt)

add_executable(bench_features features/games.cpp features/main.cpp)
set_target_properties(bench_features PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD})
target_include_directories(bench_features PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_features PRIVATE shardless_persistence fmt::fmt)
add_dependencies(bench_features shardless)

if(TARGET EnTT::EnTT)
  target_link_libraries(bench_features PRIVATE shardless::entt)
  target_compile_definitions(bench_features PRIVATE WITH_ENTT)
  target_compile_definitions(run_benchmarks PRIVATE WITH_ENTT)
  add_executable(flock_baseline flock/baseline.cpp flock/grid.cpp flock/rtree.cpp)
  target_link_libraries(flock_baseline PRIVATE shardless_base absl::strings Boost::headers EnTT::EnTT fmt::fmt)
  add_executable(bench_ecs ecs/game.cpp)
  target_link_libraries(bench_ecs PRIVATE shardless_world EnTT::EnTT fmt::fmt)
endif()

shardless_precompile(game bench_arena bench_crowd bench_ecs bench_everyday bench_faults bench_features bench_inspector
                     bench_layers bench_messages bench_scenery bench_snapshot bench_spaces bench_traffic)
