#include "check.h"

#include <math.h>

enum { history = 512 };

typedef struct {
  double x;
  double y;
} place;

typedef struct {
  shardless_client* client;
  shardless_value* scratch;
  /// At the end of each tick.
  place places[history];
  uint64_t tick;
  double move;
  int forced;
  int agreed;
  int replayed;
} walker;

static void sample(void* context, uint64_t tick, shardless_value* input) {
  walker* own = context;
  CHECK(tick > shardless_info_of(own->client)->predicted_tick);
  CHECK_OK(shardless_set_number(input, "move.x", own->move));
  CHECK_FAILS(shardless_poll(own->client), "inside a callback");
  CHECK_FAILS(shardless_destroy(own->client), "inside a callback");
}

static void step(void* context, uint64_t tick, const shardless_value* input, int32_t is_replay) {
  walker* own = context;
  CHECK(tick == ++own->tick);
  own->places[tick % history] = own->places[(tick - 1) % history];
  const double x = own->places[tick % history].x + (0.25 * number_of(input, "move.x"));
  // Release 0.1 told predictors to round.
  const double position_step = shardless_info_of(own->client)->position_step;
  own->places[tick % history].x = nearbyint(x / position_step) * position_step;
  own->replayed += is_replay;
}

static place on_server(walker* own) {
  const uint64_t avatar = shardless_info_of(own->client)->avatar;
  CHECK_OK(shardless_read(own->client, avatar, "Position", SHARDLESS_LATEST, own->scratch));
  return (place){number_of(own->scratch, "x"), number_of(own->scratch, "y")};
}

static int32_t rollback(void* context, uint64_t tick, int32_t is_forced) {
  walker* own = context;
  const place truth = on_server(own);
  place* predicted = &own->places[tick % history];
  own->forced += is_forced;
  if (!is_forced && predicted->x == truth.x && predicted->y == truth.y) {
    ++own->agreed;
    return 0;
  }
  *predicted = truth;
  own->tick = tick;
  return 1;
}

void test_prediction(shardless_client* client) {
  static walker own = {.move = 1};
  own.client = client;
  own.scratch = shardless_new_value();
  CHECK_FAILS(shardless_predict(client, &(shardless_prediction){.size = sizeof(shardless_prediction)}),
              "sample is null");
  const shardless_prediction callbacks = {sizeof callbacks, &own, sample, step, rollback};
  CHECK_OK(shardless_predict(client, &callbacks));

  // It walks ahead of the server, which comes to agree.
  while (on_server(&own).x < 5 || own.agreed < 20 || own.places[own.tick % history].x <= on_server(&own).x)
    next_frame(client);
  CHECK(own.forced >= 1 && own.tick == shardless_info_of(client)->predicted_tick);

  // It cannot foresee a shove, and plays its inputs again from where that has left it.
  const int replayed = own.replayed;
  shove(client, 0);
  while (own.places[own.tick % history].y != -6) next_frame(client);
  CHECK(own.replayed > replayed);

  // The two agree on a motion of far less than the protocol's step in a tick.
  own.move = 0x1p-9;
  while (fmod(on_server(&own).x, 0.03125) == 0) next_frame(client);
  for (const int before = own.agreed; own.agreed < before + 20;) next_frame(client);

  own.move = 0;
  const int agreed = own.agreed;
  while (own.agreed < agreed + 20 || own.places[own.tick % history].x != on_server(&own).x)
    next_frame(client);
  CHECK_OK(shardless_predict(client, NULL));
  shardless_free_value(own.scratch);
}
