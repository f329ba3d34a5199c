# Provides the target PkgConfig::nats if it can. Debian's CMake package of libnats does not load.
option(SHARDLESS_WITH_NATS "Build clusters and storage on NATS" ON)

if(SHARDLESS_WITH_NATS)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(nats QUIET IMPORTED_TARGET GLOBAL libnats)
endif()

if(TARGET PkgConfig::nats)
  unset(SHARDLESS_NATS_MISSING CACHE)
elseif(SHARDLESS_REQUIRE_OPTIONAL)
  message(FATAL_ERROR "SHARDLESS_REQUIRE_OPTIONAL is on, and NATS is turned off or not installed")
elseif(NOT SHARDLESS_WITH_NATS)
  message(STATUS "Building without NATS, since SHARDLESS_WITH_NATS is off")
elseif(NOT SHARDLESS_NATS_MISSING)
  message(NOTICE "Building without NATS, and so without --workers and nats:// addresses. Debian has it as libnats-dev.")
  set(SHARDLESS_NATS_MISSING ON CACHE INTERNAL "")
endif()
