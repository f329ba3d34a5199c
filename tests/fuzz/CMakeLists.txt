# Counters on branches guide the fuzzers. Tracing comparisons too would slow every other test.
foreach(part base ecs cell world persistence cluster protocol transport client replication gateway)
  target_compile_options(shardless_${part} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
endforeach()

# One program holds all the targets, since compiling and linking take longer than the short runs.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz ${sources} ../gateway/game.cpp)
set_target_properties(fuzz PROPERTIES UNITY_BUILD ${SHARDLESS_UNITY_BUILD})
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz PRIVATE shardless_cluster shardless_client shardless_gateway absl::flat_hash_map fmt::fmt)
target_compile_options(fuzz PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

function(shardless_fuzz target runs)
  # Without a folder to keep what it finds in, each run starts from the same seeds. Progress is left out, so that
  # the output of a failure starts with its cause.
  add_test(NAME Fuzz.${target} COMMAND fuzz --target=${target} -seed=1 -runs=${runs} -timeout=60 -verbosity=0
                                       -print_funcs=0)
  set_tests_properties(Fuzz.${target} PROPERTIES LABELS fuzz TIMEOUT 600)
endfunction()

shardless_fuzz(snapshot 2000)
shardless_fuzz(journal 5000)
shardless_fuzz(input 1000)
shardless_fuzz(batch 10000)
shardless_fuzz(frame 5000)
shardless_fuzz(token 5000)
shardless_fuzz(netcode 3000)
shardless_fuzz(link 5000)
shardless_fuzz(text 20000)
shardless_fuzz(entities 10000)
shardless_fuzz(gateway 500)
shardless_fuzz(client 2000)
shardless_fuzz(recording 5000)
