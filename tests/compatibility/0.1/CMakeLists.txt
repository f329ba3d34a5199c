cmake_minimum_required(VERSION 3.25)
project(ferry LANGUAGES C CXX)
find_package(shardless 0.1 REQUIRED COMPONENTS server shooter c)

add_executable(ferry server.cpp rules.cpp)
target_link_libraries(ferry PRIVATE shardless::server shardless::shooter)
shardless_embed(ferry headers include)

add_executable(watcher watcher.c)
target_link_libraries(watcher PRIVATE shardless::c)
