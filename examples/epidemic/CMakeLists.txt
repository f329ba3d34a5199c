add_executable(epidemic main.cpp)
target_link_libraries(epidemic PRIVATE shardless::server)
