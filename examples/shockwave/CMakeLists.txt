add_executable(shockwave main.cpp)
target_link_libraries(shockwave PRIVATE shardless::server shardless::entt)
