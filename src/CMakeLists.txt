# One library for each folder. A part links only parts above it in this file.

set(shardless_component client)
find_package(Boost 1.81 REQUIRED CONFIG)

shardless_part(core PUBLIC glm::glm HEADERS Boost::headers
               PRIVATE absl::flat_hash_map absl::inlined_vector absl::strings PkgConfig::xxhash Threads::Threads)
target_include_directories(shardless_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(shardless_core PROPERTIES UNITY_BUILD OFF)
target_compile_features(shardless_core PUBLIC cxx_std_20)
target_compile_options(shardless_core PUBLIC ${SHARDLESS_FLOAT_OPTIONS})

shardless_part(connection PUBLIC shardless_core absl::flat_hash_map absl::inlined_vector HEADERS Boost::headers
               PRIVATE OpenSSL::SSL PkgConfig::sodium PkgConfig::zstd Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)
# Beast compiles slowly, so the files that use it form one batch, which changes to the others leave alone.
file(GLOB connection_sources connection/*.cpp)
file(GLOB web_sources connection/web_*.cpp)
set_target_properties(shardless_connection PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${connection_sources} PROPERTIES UNITY_GROUP protocol)
set_source_files_properties(${web_sources} PROPERTIES UNITY_GROUP web)
if(SHARDLESS_PORTABLE_SOCKETS)
  set_source_files_properties(connection/udp_socket_linux.cpp PROPERTIES HEADER_FILE_ONLY ON)
  target_sources(shardless_connection PRIVATE connection/portable/udp_socket.cpp)
endif()
if(NOT SHARDLESS_BUILD_SERVER)
  set_source_files_properties(core/process.cpp connection/doorkeeper.cpp connection/huge_pool_linux.cpp
                              connection/netcode_server.cpp connection/routes.cpp connection/server.cpp
                              connection/web_server.cpp connection/web_visit.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

shardless_part(replicate PUBLIC shardless_connection PRIVATE absl::strings)
shardless_part(client AS client PUBLIC shardless_replicate PRIVATE absl::flat_hash_map)
add_subdirectory(c)

if(NOT SHARDLESS_BUILD_SHOOTER)
  return()
endif()
set(shardless_component shooter)

shardless_part(ecs PUBLIC shardless_core PRIVATE absl::flat_hash_map absl::inlined_vector Threads::Threads)
if(SHARDLESS_SANITIZER STREQUAL "thread")
  target_compile_definitions(shardless_ecs PRIVATE SHARDLESS_PLAIN_THREADS)
else()
  target_link_libraries(shardless_ecs PRIVATE TBB::tbb)
endif()
shardless_part(space PUBLIC shardless_core PRIVATE absl::inlined_vector hwy::hwy)
# Highway includes this file again for each CPU target.
set_source_files_properties(space/kernels.cpp space/filter_avx2.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
shardless_part(sim PUBLIC shardless_ecs shardless_space PRIVATE absl::flat_hash_map absl::flat_hash_set PkgConfig::sodium)
shardless_part(shooter AS shooter PUBLIC shardless_client shardless_sim PRIVATE absl::flat_hash_map absl::flat_hash_set)
set_target_properties(shardless_shooter PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

if(NOT SHARDLESS_BUILD_SERVER)
  return()
endif()
if(TARGET EnTT::EnTT)
  set(shardless_component entt)
  shardless_part(entt AS entt PUBLIC shardless_sim $<BUILD_INTERFACE:EnTT::EnTT> $<INSTALL_INTERFACE:EnTT::EnTT>
                 PRIVATE absl::flat_hash_map absl::flat_hash_set)
endif()
set(shardless_component server)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

shardless_part(world PUBLIC shardless_sim PRIVATE absl::flat_hash_map absl::flat_hash_set)

shardless_part(net PUBLIC shardless_core PRIVATE absl::strings Threads::Threads HEADERS nlohmann_json::nlohmann_json)
if(TARGET PkgConfig::nats)
  file(GLOB libnats_sources CONFIGURE_DEPENDS net/libnats/*.cpp)
  target_sources(shardless_net PRIVATE ${libnats_sources})
  target_link_libraries(shardless_net PRIVATE PkgConfig::nats OpenSSL::SSL)
else()
  target_sources(shardless_net PRIVATE net/without_libnats/connect.cpp)
endif()

shardless_part(storage PUBLIC shardless_world shardless_net
               PRIVATE absl::flat_hash_map absl::strings PkgConfig::zstd SQLite::SQLite3)

shardless_part(cluster PUBLIC shardless_storage PRIVATE absl::flat_hash_map absl::flat_hash_set)
# The batches are then the same with and without MPI.
set_source_files_properties(cluster/mpi_wire.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(TARGET PkgConfig::mpi)
  target_link_libraries(shardless_cluster PRIVATE PkgConfig::mpi)
  set_source_files_properties(cluster/mpi_wire.cpp PROPERTIES COMPILE_DEFINITIONS "SHARDLESS_WITH_MPI;OMPI_SKIP_MPICXX")
endif()

shardless_part(gateway PUBLIC shardless_replicate shardless_storage PRIVATE absl::flat_hash_map absl::flat_hash_set)
set_target_properties(shardless_gateway PROPERTIES UNITY_BUILD_BATCH_SIZE 16)

shardless_part(json PUBLIC shardless_storage PRIVATE absl::strings HEADERS nlohmann_json::nlohmann_json)

shardless_part(inspect PUBLIC shardless_cluster shardless_gateway shardless_json
               PRIVATE absl::flat_hash_map absl::flat_hash_set absl::strings PkgConfig::prometheus PkgConfig::sodium)
set_target_properties(shardless_inspect PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(inspect/embedded.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
shardless_embed(shardless_inspect inspector_page_files ${PROJECT_SOURCE_DIR}/web/inspector)
shardless_embed(shardless_inspect browser_client_files ${PROJECT_SOURCE_DIR}/web/client/src)

shardless_part(node PUBLIC shardless_inspect PRIVATE absl::flat_hash_map absl::flat_hash_set)

shardless_part(app AS server PUBLIC shardless_client shardless_node HEADERS CLI11::CLI11 nlohmann_json::nlohmann_json
               PRIVATE absl::strings spdlog::spdlog tomlplusplus::tomlplusplus)
foreach(part IN ITEMS json inspect node app)
  # They gain nothing from more.
  target_compile_options(shardless_${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

shardless_part(testing AS testing PUBLIC shardless_client shardless_gateway PRIVATE absl::flat_hash_map Threads::Threads)

add_subdirectory(tool)
