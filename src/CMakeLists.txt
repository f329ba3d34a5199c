find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(glm REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# One library for each folder. A part links only parts above it in this file.
function(shardless_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_library(shardless_${name} STATIC ${sources})
  target_include_directories(shardless_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(shardless_${name} PUBLIC ${part_PUBLIC} PRIVATE fmt::fmt ${part_PRIVATE})
  if(SHARDLESS_SANITIZER AND NOT name MATCHES "^(core|ecs|space|sim|world)$")
    # Tests spend less time in the other parts than optimising those would take.
    target_compile_options(shardless_${name} PRIVATE -O0)
  endif()
  # Most of the time goes into headers, so compiling files together is several times quicker.
  set_target_properties(shardless_${name} PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 12)
endfunction()

shardless_part(core PUBLIC glm::glm PRIVATE absl::flat_hash_map absl::inlined_vector absl::strings PkgConfig::xxhash
               Threads::Threads)
target_include_directories(shardless_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
set_target_properties(shardless_core PROPERTIES UNITY_BUILD OFF)
target_compile_features(shardless_core PUBLIC cxx_std_20)
target_compile_options(shardless_core PUBLIC ${SHARDLESS_FLOAT_OPTIONS})

shardless_part(ecs PUBLIC shardless_core PRIVATE absl::flat_hash_map absl::inlined_vector Threads::Threads)
if(SHARDLESS_SANITIZER STREQUAL "thread")
  target_compile_definitions(shardless_ecs PRIVATE SHARDLESS_PLAIN_THREADS)
else()
  target_link_libraries(shardless_ecs PRIVATE TBB::tbb)
endif()
shardless_part(space PUBLIC shardless_core PRIVATE absl::inlined_vector hwy::hwy)
# Highway includes this file again for each CPU target.
set_source_files_properties(space/kernels.cpp space/filter_avx2.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
shardless_part(sim PUBLIC shardless_ecs shardless_space PRIVATE absl::flat_hash_map absl::flat_hash_set)
shardless_part(world PUBLIC shardless_sim PRIVATE absl::flat_hash_map absl::flat_hash_set)
if(TARGET EnTT::EnTT)
  shardless_part(entt PUBLIC shardless_sim EnTT::EnTT PRIVATE absl::flat_hash_map absl::flat_hash_set)
  add_library(shardless::entt ALIAS shardless_entt)
endif()

find_package(nlohmann_json REQUIRED)
shardless_part(net PUBLIC shardless_core PRIVATE absl::strings Threads::Threads)
if(TARGET PkgConfig::nats)
  target_sources(shardless_net PRIVATE net/libnats/connection.cpp net/libnats/jetstream.cpp)
  target_link_libraries(shardless_net PRIVATE nlohmann_json::nlohmann_json PkgConfig::nats)
else()
  target_sources(shardless_net PRIVATE net/without_libnats/connect.cpp)
endif()

find_package(SQLite3 REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
shardless_part(storage PUBLIC shardless_world shardless_net PRIVATE absl::flat_hash_map absl::strings PkgConfig::zstd
               SQLite::SQLite3)

shardless_part(cluster PUBLIC shardless_storage PRIVATE absl::flat_hash_map absl::flat_hash_set)
if(TARGET PkgConfig::mpi)
  target_link_libraries(shardless_cluster PRIVATE PkgConfig::mpi)
  set_source_files_properties(cluster/mpi_wire.cpp PROPERTIES COMPILE_DEFINITIONS "SHARDLESS_WITH_MPI;OMPI_SKIP_MPICXX")
endif()

find_package(Boost 1.81 REQUIRED CONFIG)
find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
shardless_part(connection PUBLIC shardless_core absl::flat_hash_map absl::inlined_vector PRIVATE Boost::headers OpenSSL::SSL
               PkgConfig::sodium PkgConfig::zstd Threads::Threads)
# Beast compiles slowly, so the files that use it form one batch, which changes to the others leave alone.
file(GLOB connection_sources connection/*.cpp)
file(GLOB web_sources connection/web_*.cpp)
set_target_properties(shardless_connection PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${connection_sources} PROPERTIES UNITY_GROUP protocol)
set_source_files_properties(${web_sources} PROPERTIES UNITY_GROUP web)

shardless_part(replicate PUBLIC shardless_connection PRIVATE absl::strings)
shardless_part(client PUBLIC shardless_replicate PRIVATE absl::flat_hash_map)
add_library(shardless::client ALIAS shardless_client)
shardless_part(gateway PUBLIC shardless_replicate shardless_storage PRIVATE absl::flat_hash_map absl::flat_hash_set)
set_target_properties(shardless_gateway PROPERTIES UNITY_BUILD_BATCH_SIZE 16)

shardless_part(shooter PUBLIC shardless_client shardless_sim PRIVATE absl::flat_hash_map absl::flat_hash_set)
set_target_properties(shardless_shooter PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
add_library(shardless::shooter ALIAS shardless_shooter)

shardless_part(json PUBLIC shardless_storage PRIVATE absl::strings nlohmann_json::nlohmann_json)

pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
shardless_part(inspect PUBLIC shardless_cluster shardless_gateway shardless_json PRIVATE absl::flat_hash_map
               absl::flat_hash_set absl::strings PkgConfig::prometheus PkgConfig::sodium)
set_target_properties(shardless_inspect PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(inspect/embedded.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
shardless_embed(shardless_inspect inspector_page_files ${PROJECT_SOURCE_DIR}/web/inspector)
shardless_embed(shardless_inspect browser_client_files ${PROJECT_SOURCE_DIR}/web/client/src)

shardless_part(node PUBLIC shardless_inspect PRIVATE absl::flat_hash_map absl::flat_hash_set)

find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
shardless_part(app PUBLIC shardless_client shardless_node PRIVATE absl::strings CLI11::CLI11 nlohmann_json::nlohmann_json
               spdlog::spdlog tomlplusplus::tomlplusplus)
foreach(part IN ITEMS json inspect node app)
  # They gain nothing from more.
  target_compile_options(shardless_${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
add_library(shardless::server ALIAS shardless_app)

shardless_part(testing PUBLIC shardless_client shardless_gateway PRIVATE absl::flat_hash_map Threads::Threads)
set_source_files_properties(testing/rehearsal.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(shardless::testing ALIAS shardless_testing)

add_subdirectory(tool)
