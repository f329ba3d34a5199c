# One library for each part. A part links only parts above it in this file.

set(shardless_component client)
find_package(Boost 1.81 REQUIRED CONFIG)

shardless_part(base FOLDERS base base/fields base/maths base/system base/text PUBLIC glm::glm HEADERS Boost::headers
               PRIVATE absl::flat_hash_map absl::inlined_vector absl::strings OpenSSL::Crypto PkgConfig::xxhash Threads::Threads)
target_include_directories(shardless_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(shardless_base PUBLIC cxx_std_20)
target_compile_options(shardless_base PUBLIC ${SHARDLESS_FLOAT_OPTIONS})
# These have tables and constants of the same names.
file(GLOB maths_sources base/maths/*.cpp)
set_source_files_properties(${maths_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Compiled apart, so that only the programs that call them load their libraries. No client decodes URLs.
set_source_files_properties(base/text/host_port.cpp base/text/percent_decoding.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(SHARDLESS_BUILD_SERVER)
  target_link_libraries(shardless_base PRIVATE PkgConfig::uriparser)
else()
  shardless_leave_out(base/text/percent_decoding.cpp)
endif()

shardless_part(protocol PUBLIC shardless_base absl::flat_hash_map absl::inlined_vector HEADERS Boost::headers
               PRIVATE absl::strings OpenSSL::Crypto PkgConfig::sodium PkgConfig::zstd)

shardless_part(transport PUBLIC shardless_protocol HEADERS Boost::headers
               PRIVATE absl::strings OpenSSL::SSL Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)
# Beast compiles slowly, so the files that use it form one batch, which changes to the others leave alone.
file(GLOB_RECURSE transport_sources transport/*.cpp)
file(GLOB web_sources transport/web/*.cpp)
set_target_properties(shardless_transport PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${transport_sources} PROPERTIES UNITY_GROUP datagrams)
set_source_files_properties(${web_sources} PROPERTIES UNITY_GROUP web)
# The HTTP server is a batch of its own, which a client does not link.
set(http_server_sources transport/web/http_session.cpp transport/web/request_target.cpp transport/web/routes.cpp
                        transport/web/web_server.cpp)
set_source_files_properties(${http_server_sources} PROPERTIES UNITY_GROUP http_server)
if(SHARDLESS_PORTABLE_SOCKETS)
  shardless_leave_out(transport/udp/udp_socket_linux.cpp)
else()
  shardless_leave_out(transport/udp/udp_socket_portable.cpp)
endif()
if(NOT SHARDLESS_BUILD_SERVER)
  shardless_leave_out(protocol/netcode/handshake.cpp transport/connection_server.cpp transport/huge_pool_linux.cpp
                      transport/netcode_server.cpp ${http_server_sources})
endif()

shardless_part(client AS client FOLDERS client client/replica PUBLIC shardless_transport PRIVATE absl::flat_hash_map)
add_subdirectory(client/c)

if(NOT SHARDLESS_BUILD_SHOOTER)
  return()
endif()
set(shardless_component shooter)

shardless_part(ecs PUBLIC shardless_base PRIVATE absl::flat_hash_map absl::inlined_vector Threads::Threads)
if(SHARDLESS_SANITIZER STREQUAL "thread")
  target_compile_definitions(shardless_ecs PRIVATE SHARDLESS_PLAIN_THREADS)
else()
  target_link_libraries(shardless_ecs PRIVATE TBB::tbb)
endif()
shardless_part(space PUBLIC shardless_base PRIVATE absl::flat_hash_map absl::inlined_vector hwy::hwy)
# Highway includes these files again for each CPU target.
set_source_files_properties(space/neighbours/kernels.cpp space/position_kernels.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
shardless_part(cell PUBLIC shardless_ecs shardless_space HEADERS Boost::headers
               PRIVATE absl::flat_hash_map absl::flat_hash_set PkgConfig::sodium)
shardless_part(shooter AS shooter FOLDERS shooter client/prediction PUBLIC shardless_client shardless_cell
               PRIVATE absl::flat_hash_map absl::flat_hash_set)

if(NOT SHARDLESS_BUILD_SERVER)
  return()
endif()
if(TARGET EnTT::EnTT)
  set(shardless_component entt)
  shardless_part(entt AS entt PUBLIC shardless_cell $<BUILD_INTERFACE:EnTT::EnTT> $<INSTALL_INTERFACE:EnTT::EnTT>
                 PRIVATE absl::flat_hash_map absl::flat_hash_set)
endif()
set(shardless_component server)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)

# The rest of base, which no client needs.
shardless_part(server_base FOLDERS base/json base/process PUBLIC shardless_base PRIVATE absl::strings Threads::Threads
               HEADERS Boost::headers nlohmann_json::nlohmann_json PkgConfig::rapidjson)

shardless_part(world PUBLIC shardless_cell PRIVATE shardless_server_base absl::flat_hash_map absl::flat_hash_set)

if(TARGET PkgConfig::nats)
  shardless_part(nats FOLDERS nats nats/libnats PUBLIC shardless_server_base HEADERS nlohmann_json::nlohmann_json
                 PRIVATE absl::strings OpenSSL::SSL PkgConfig::nats Threads::Threads)
else()
  shardless_part(nats FOLDERS nats nats/without_libnats PUBLIC shardless_server_base PRIVATE absl::strings)
endif()

shardless_part(persistence PUBLIC shardless_world shardless_nats
               PRIVATE absl::flat_hash_map absl::strings PkgConfig::zstd SQLite::SQLite3 ZLIB::ZLIB)

shardless_part(cluster PUBLIC shardless_persistence PRIVATE absl::flat_hash_map absl::flat_hash_set)
# The batches are then the same with and without MPI.
set_source_files_properties(cluster/wire/mpi_wire.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(TARGET PkgConfig::mpi)
  target_link_libraries(shardless_cluster PRIVATE PkgConfig::mpi)
  set_source_files_properties(cluster/wire/mpi_wire.cpp PROPERTIES COMPILE_DEFINITIONS "SHARDLESS_WITH_MPI;OMPI_SKIP_MPICXX")
endif()

shardless_part(replication PUBLIC shardless_protocol shardless_persistence PRIVATE absl::flat_hash_map absl::flat_hash_set)
shardless_part(gateway PUBLIC shardless_replication shardless_transport HEADERS Boost::headers
               PRIVATE absl::flat_hash_map absl::flat_hash_set hwy::hwy)
set_source_files_properties(gateway/interest/seat_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

shardless_part(inspector PUBLIC shardless_cluster shardless_gateway
               PRIVATE absl::flat_hash_map absl::flat_hash_set absl::strings PkgConfig::prometheus PkgConfig::sodium)
set_source_files_properties(inspector/http/embedded.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
shardless_embed(shardless_inspector inspector_page_files ${PROJECT_SOURCE_DIR}/web/inspector)
shardless_embed(shardless_inspector browser_client_files ${PROJECT_SOURCE_DIR}/web/client/src)

shardless_part(server AS server PUBLIC shardless_client shardless_inspector HEADERS CLI11::CLI11 nlohmann_json::nlohmann_json
               PRIVATE absl::flat_hash_map absl::flat_hash_set absl::strings spdlog::spdlog tomlplusplus::tomlplusplus)
foreach(part IN ITEMS inspector server)
  # They gain nothing from more.
  target_compile_options(shardless_${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

shardless_part(testing AS testing PUBLIC shardless_client shardless_gateway PRIVATE absl::flat_hash_map Threads::Threads)

add_subdirectory(tool)
