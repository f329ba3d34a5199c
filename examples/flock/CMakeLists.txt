find_package(PNG REQUIRED)

add_executable(flock main.cpp picture.cpp)
target_link_libraries(flock PRIVATE shardless::server PNG::PNG)
