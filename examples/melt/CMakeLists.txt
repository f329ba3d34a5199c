find_package(absl REQUIRED)
find_package(fmt REQUIRED)

add_executable(melt data_file.cpp main.cpp)
target_link_libraries(melt PRIVATE shardless::server absl::inlined_vector absl::strings fmt::fmt)
