# Provides the target PkgConfig::mpi if it can.
option(SHARDLESS_WITH_MPI "Build the cluster on MPI" ON)

if(SHARDLESS_WITH_MPI)
  find_package(PkgConfig REQUIRED)
  # FindMPI would need the language C, or else link the C++ bindings.
  pkg_check_modules(mpi QUIET IMPORTED_TARGET GLOBAL ompi-c)
endif()

if(TARGET PkgConfig::mpi)
  unset(SHARDLESS_MPI_MISSING CACHE)
elseif(SHARDLESS_REQUIRE_OPTIONAL)
  message(FATAL_ERROR "SHARDLESS_REQUIRE_OPTIONAL is on, and Open MPI is turned off or not installed")
elseif(NOT SHARDLESS_WITH_MPI)
  message(STATUS "Building without MPI, since SHARDLESS_WITH_MPI is off")
elseif(NOT SHARDLESS_MPI_MISSING)
  message(NOTICE "Building without MPI, and so without --cluster mpi. Debian has it as libopenmpi-dev.")
  set(SHARDLESS_MPI_MISSING ON CACHE INTERNAL "")
endif()
