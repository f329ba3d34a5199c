#include "check.h"

#include <stdio.h>

void test_reconnecting(const char* url) {
  const shardless_options options = {
      .size = sizeof options, .development_url = url, .development_websocket = 1};
  shardless_client* client = shardless_connect(&options);
  const uint64_t seen = wait_for(client, SHARDLESS_ENTER)->entity;
  CHECK(fputs("restart the server\n", stderr) >= 0);

  CHECK(wait_for(client, SHARDLESS_DISCONNECT)->text_size > 0);
  CHECK(shardless_info_of(client)->state != SHARDLESS_ENDED);
  const shardless_event* left = wait_for(client, SHARDLESS_LEAVE);
  while (left->entity != seen) left = wait_for(client, SHARDLESS_LEAVE);
  CHECK(left->departure == SHARDLESS_RECONNECTED);
  wait_for(client, SHARDLESS_ENTER);
  CHECK(shardless_info_of(client)->state == SHARDLESS_CONNECTED);
  CHECK_OK(shardless_destroy(client));
}
