cmake_minimum_required(VERSION 3.25)
project(clients LANGUAGES C CXX)
find_package(shardless REQUIRED COMPONENTS c client)

add_executable(watcher ${REPOSITORY}/tests/compatibility/0.1/watcher.c)
target_link_libraries(watcher PRIVATE shardless::c)
add_executable(hello_client ${REPOSITORY}/examples/hello/client.cpp)
target_link_libraries(hello_client PRIVATE shardless::client)
