add_executable(c_client main.c check.c entities.c messages.c prediction.c reconnecting.c spaces.c)
target_link_libraries(c_client PRIVATE shardless::c m)
set_target_properties(c_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} LINKER_LANGUAGE CXX)
node_test(C client PROGRAMS ferry rooms c_client ENVIRONMENT LIBRARY=$<TARGET_FILE:shardless_c> NM=${CMAKE_NM})
