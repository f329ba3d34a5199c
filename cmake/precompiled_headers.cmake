# A quarter of compiling a file is parsing the same headers, so targets share those in compiled form.

# Makes the target `name`, whose precompiled header others can reuse.
function(shardless_add_headers name kind level)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  # Linking shardless_base would make this wait for it.
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_compile_options(${name} PRIVATE ${level} ${SHARDLESS_FLOAT_OPTIONS})
  target_link_libraries(${name} PRIVATE glm::glm)
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <mutex>
                            <set> <thread> <variant>)
  if(kind STREQUAL "game")
    target_precompile_headers(${name} PRIVATE <shardless/shardless.hpp>)
  else()
    target_link_libraries(${name} PRIVATE absl::flat_hash_map fmt::fmt)
    target_precompile_headers(${name} PRIVATE <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
                              <absl/container/inlined_vector.h> <fmt/format.h> <glm/geometric.hpp>)
  endif()
endfunction()

# shardless_precompile(KIND TARGET...). KIND is `libraries`, for the engine's own parts, or `game`. Call it once the
# targets have their options, since a compiler takes only a header that was compiled with the same -O.
function(shardless_precompile kind)
  foreach(target IN LISTS ARGN)
    if(CMAKE_DISABLE_PRECOMPILE_HEADERS OR NOT TARGET ${target})
      continue()
    endif()
    get_target_property(options ${target} COMPILE_OPTIONS)
    string(REGEX REPLACE "\\$<\\$<CONFIG:${CMAKE_BUILD_TYPE}>:(-O.)>" "\\1" options "${options}")
    list(FILTER options INCLUDE REGEX "^-O.$")
    list(POP_BACK options level)
    if(NOT TARGET shardless_${kind}_headers${level})
      shardless_add_headers(shardless_${kind}_headers${level} ${kind} "${level}")
    endif()
    target_precompile_headers(${target} REUSE_FROM shardless_${kind}_headers${level})
  endforeach()
endfunction()
