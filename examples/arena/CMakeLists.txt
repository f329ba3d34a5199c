# What a client needs, which is nothing of the server's parts.
add_library(arena_rules STATIC bot.cpp map.cpp movement.cpp rules.cpp weapons.cpp)
target_include_directories(arena_rules PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(arena_rules PUBLIC shardless::shooter)

add_library(arena_server STATIC server/bodies.cpp server/minds.cpp server/paths.cpp server/players.cpp
            server/scenery.cpp server/server.cpp server/squads.cpp)
target_link_libraries(arena_server PUBLIC arena_rules shardless::server)
set_target_properties(arena_rules arena_server PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD})

add_executable(arena server/main.cpp)
target_link_libraries(arena PRIVATE arena_server)
shardless_embed(arena page web)
add_executable(arena_bots bots.cpp)
target_link_libraries(arena_bots PRIVATE arena_rules shardless::server)
add_subdirectory(native)
