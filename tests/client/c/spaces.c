#include "check.h"

static void sample_nothing(void* context, uint64_t tick, shardless_value* input) {
  (void)context;
  (void)tick;
  (void)input;
}

typedef struct {
  shardless_client* client;
  /// The y that it was last made to take.
  double forced_y;
} Follower;

static int32_t note_forced(void* context, uint64_t tick, int32_t is_forced) {
  (void)tick;
  Follower* follower = context;
  if (!is_forced) return 0;
  shardless_value* position = shardless_new_value();
  const uint64_t avatar = shardless_info_of(follower->client)->avatar;
  CHECK_OK(shardless_read(follower->client, avatar, "Position", SHARDLESS_LATEST, position));
  follower->forced_y = number_of(position, "y");
  shardless_free_value(position);
  return 1;
}

static size_t count_in_view(shardless_client* client) {
  const uint64_t* ids = NULL;
  size_t count = 0;
  CHECK_OK(shardless_entities(client, &ids, &count));
  return count;
}

/// Returns the space that the event names.
static uint64_t go_to(shardless_client* client, uint64_t room) {
  shardless_value* order = shardless_new_value();
  CHECK_OK(shardless_compose(client, "Go", order));
  CHECK_OK(shardless_set_unsigned(order, "room", room));
  CHECK_OK(shardless_send(client, order));
  shardless_free_value(order);
  return wait_for(client, SHARDLESS_SPACE)->entity;
}

void test_spaces(const char* url) {
  const shardless_options options = {.size = sizeof options, .development_url = url, .loss = 0.02};
  shardless_client* client = shardless_connect(&options);
  Follower follower = {client, 0};
  const shardless_prediction callbacks = {
      .size = sizeof callbacks, .context = &follower, .sample = sample_nothing, .rollback = note_forced};
  CHECK_OK(shardless_predict(client, &callbacks));
  while (count_in_view(client) != 101 || follower.forced_y != 50) next_frame(client);
  CHECK(shardless_info_of(client)->space == 0);

  const uint64_t room = go_to(client, 3);
  CHECK(room != 0 && shardless_info_of(client)->space == room);
  CHECK(count_in_view(client) <= 4);
  while (count_in_view(client) != 4 || follower.forced_y != 51) next_frame(client);

  CHECK(go_to(client, 0) == 0 && shardless_info_of(client)->space == 0);
  CHECK_OK(shardless_destroy(client));
}
