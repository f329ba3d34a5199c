find_package(absl REQUIRED)
find_package(fmt REQUIRED)

add_library(example_text STATIC lines.cpp text_file.cpp)
target_include_directories(example_text PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(example_text PUBLIC shardless_base PRIVATE absl::strings fmt::fmt)
