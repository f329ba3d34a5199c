# Each folder holds what one release made, and programs that were written against it. Never change one.
add_library(ferry_rules STATIC 0.1/rules.cpp)
target_link_libraries(ferry_rules PUBLIC shardless::shooter shardless::server)
add_executable(ferry 0.1/server.cpp)
target_link_libraries(ferry PRIVATE ferry_rules)
add_executable(ferry_watcher 0.1/watcher.c)
target_include_directories(ferry_watcher BEFORE PRIVATE 0.1/include)
target_link_libraries(ferry_watcher PRIVATE shardless::c)
set_target_properties(ferry ferry_watcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} LINKER_LANGUAGE CXX)

target_link_libraries(test_compatibility PRIVATE ferry_rules absl::flat_hash_map absl::strings)
target_compile_definitions(test_compatibility PRIVATE RELEASES="${CMAKE_CURRENT_SOURCE_DIR}")
node_test(Compatibility programs PROGRAMS ferry ferry_watcher shardless)
node_test(Compatibility c-header)
