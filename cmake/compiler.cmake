# Games inherit these. Fused multiply-add and fast-math would give each SIMD width its own bits. Dropping
# errno and traps changes no value, and lets the compiler put a lambda with a branch or a root into lanes.
set(SHARDLESS_FLOAT_OPTIONS -ffp-contract=off -fno-fast-math -fno-math-errno -fno-trapping-math)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<COMPILE_LANGUAGE:CXX>:-Wnon-virtual-dtor>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports both inside std::string, std::optional and Abseil's containers, for correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang 19 reports a deprecated call inside libstdc++ 12's own stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(SHARDLESS_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

if(SHARDLESS_SANITIZER STREQUAL "address")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
                      -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
elseif(SHARDLESS_SANITIZER STREQUAL "thread")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(SHARDLESS_SANITIZER)
  message(FATAL_ERROR "SHARDLESS_SANITIZER is '${SHARDLESS_SANITIZER}'; use address, thread or nothing")
endif()
