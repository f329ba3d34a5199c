file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(shardless ${sources})
target_include_directories(shardless PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(shardless PRIVATE shardless_cluster shardless_json shardless_replicate absl::flat_hash_set absl::strings
                                        CLI11::CLI11 fmt::fmt)
set_target_properties(shardless PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(shardless PRIVATE $<IF:$<CONFIG:Release>,-O1,-O0>)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
