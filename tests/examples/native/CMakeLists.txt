# The arena's native client, on a display of its own. The sanitizers' builds have no such client.
if(SHARDLESS_SANITIZER)
  return()
endif()
find_program(SHARDLESS_XVFB Xvfb)
find_program(SHARDLESS_XDOTOOL xdotool)

node_test(Native client NEEDS arena_client SHARDLESS_XVFB SHARDLESS_XDOTOOL PROGRAMS arena arena_client
          ENVIRONMENT XVFB_PROGRAM=${SHARDLESS_XVFB} XDOTOOL_PROGRAM=${SHARDLESS_XDOTOOL})
