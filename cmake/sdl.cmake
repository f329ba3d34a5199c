# Provides the target PkgConfig::sdl if it can.
option(SHARDLESS_WITH_SDL "Build the arena's native client, which needs SDL2" ON)

if(SHARDLESS_WITH_SDL)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(sdl QUIET IMPORTED_TARGET GLOBAL sdl2>=2.0.18)
endif()

if(TARGET PkgConfig::sdl)
  unset(SHARDLESS_SDL_MISSING CACHE)
elseif(SHARDLESS_REQUIRE_OPTIONAL)
  message(FATAL_ERROR "SHARDLESS_REQUIRE_OPTIONAL is on, and SDL2 is turned off or not installed")
elseif(NOT SHARDLESS_WITH_SDL)
  message(STATUS "Building without SDL2, since SHARDLESS_WITH_SDL is off")
elseif(NOT SHARDLESS_SDL_MISSING)
  message(NOTICE "Building without SDL2, and so without arena_client. Debian has it as libsdl2-dev.")
  set(SHARDLESS_SDL_MISSING ON CACHE INTERNAL "")
endif()
