find_package(absl REQUIRED)
find_package(fmt REQUIRED)

add_library(life_pattern STATIC format.cpp lines.cpp pattern.cpp plaintext.cpp rle.cpp rule.cpp)
target_include_directories(life_pattern PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(life_pattern PUBLIC shardless_base PRIVATE absl::strings fmt::fmt)

add_executable(life main.cpp write_rle.cpp)
target_link_libraries(life PRIVATE life_pattern shardless::server)
