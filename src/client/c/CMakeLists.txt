file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(shardless_c SHARED ${sources})
target_include_directories(shardless_c PRIVATE ${PROJECT_SOURCE_DIR}/src PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(shardless_c PRIVATE shardless_client absl::cleanup fmt::fmt)
target_compile_definitions(shardless_c PRIVATE SHARDLESS_VERSION="${PROJECT_VERSION}")
target_compile_options(shardless_c PRIVATE $<$<CONFIG:Release>:-O2> $<$<BOOL:${SHARDLESS_SANITIZER}>:-O0>)
# Its interface only grows, so the number in its name stays.
set_target_properties(shardless_c PROPERTIES SOVERSION 1 UNITY_BUILD ${SHARDLESS_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
if(LINUX)
  # A game engine may have its own Boost, Abseil or fmt.
  target_link_options(shardless_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)
endif()
set(shardless_component c)
shardless_offer(shardless_c c)
