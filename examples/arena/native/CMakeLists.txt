# The sanitizers' tests cover the engine's side of a client without it.
if(SHARDLESS_SANITIZER)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/sdl.cmake)
if(NOT TARGET PkgConfig::sdl)
  return()
endif()
find_package(fmt REQUIRED)

add_executable(arena_client canvas.cpp effects.cpp flags.cpp font.cpp hud.cpp input.cpp kill_cam.cpp main.cpp play.cpp
               scene.cpp view.cpp window.cpp)
target_link_libraries(arena_client PRIVATE arena_rules PkgConfig::sdl fmt::fmt)
set_target_properties(arena_client PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
# Drawing takes the time, and SDL does that. More would only be slower to compile.
target_compile_options(arena_client PRIVATE $<$<CONFIG:Release>:-O1>)
