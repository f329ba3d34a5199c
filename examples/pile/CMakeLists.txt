find_package(fmt REQUIRED)

add_executable(pile main.cpp scene.cpp)
target_link_libraries(pile PRIVATE shardless::server PkgConfig::bullet fmt::fmt)
