# Provides the target PkgConfig::bullet if it can.
option(SHARDLESS_WITH_BULLET "Build the example that needs Bullet" ON)

if(SHARDLESS_WITH_BULLET)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(bullet QUIET IMPORTED_TARGET GLOBAL bullet)
endif()

if(TARGET PkgConfig::bullet)
  unset(SHARDLESS_BULLET_MISSING CACHE)
elseif(SHARDLESS_REQUIRE_OPTIONAL)
  message(FATAL_ERROR "SHARDLESS_REQUIRE_OPTIONAL is on, and Bullet is turned off or not installed")
elseif(NOT SHARDLESS_WITH_BULLET)
  message(STATUS "Building without Bullet, since SHARDLESS_WITH_BULLET is off")
elseif(NOT SHARDLESS_BULLET_MISSING)
  message(NOTICE "Building without Bullet, and so without the example pile. Debian has it as libbullet-dev.")
  set(SHARDLESS_BULLET_MISSING ON CACHE INTERNAL "")
endif()
