include(${PROJECT_SOURCE_DIR}/cmake/bullet.cmake)

add_subdirectory(arena)
add_subdirectory(flock)
add_subdirectory(life)
add_subdirectory(epidemic)
if(TARGET shardless::entt)
  add_subdirectory(hello)
  add_subdirectory(shockwave)
endif()
add_subdirectory(melt)
if(TARGET PkgConfig::bullet)
  add_subdirectory(pile)
endif()
# For the linters. The tests build it as users do, outside this tree.
add_subdirectory(starter EXCLUDE_FROM_ALL)

shardless_precompile(game arena arena_bots arena_rules arena_server epidemic flock hello hello_bots life melt pile
                     shockwave)
