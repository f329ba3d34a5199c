# Games inherit these. Fused multiply-add and fast-math would give each SIMD width its own bits. Dropping
# errno and traps changes no value, and lets the compiler put a lambda with a branch or a root into lanes.
set(SHARDLESS_FLOAT_OPTIONS -ffp-contract=off -fno-fast-math -fno-math-errno -fno-trapping-math)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<COMPILE_LANGUAGE:CXX>:-Wnon-virtual-dtor>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC reports this inside std::optional and Abseil's containers, for correct code.
  add_compile_options(-Wno-maybe-uninitialized)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # And this inside std::string.
    add_compile_options(-Wno-restrict)
  endif()
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang 19 reports a deprecated call inside libstdc++ 12's own stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(SHARDLESS_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

if(SHARDLESS_BUILD_TESTS)
  # The tests are dozens of large programs, and it links each in a tenth of the time.
  find_program(SHARDLESS_MOLD mold)
  if(SHARDLESS_MOLD)
    add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fuse-ld=mold>)
  endif()
endif()

if(SHARDLESS_SANITIZER STREQUAL "address")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
                      -D_GLIBCXX_ASSERTIONS)
  add_compile_options(
    $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/unchecked_headers.txt>)
  add_link_options(-fsanitize=address,undefined)
elseif(SHARDLESS_SANITIZER STREQUAL "thread")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(SHARDLESS_SANITIZER)
  message(FATAL_ERROR "SHARDLESS_SANITIZER is '${SHARDLESS_SANITIZER}'; use address, thread or nothing")
endif()
