#include "check.h"

#include <math.h>

static void check_refusals(shardless_client* client, shardless_value* note) {
  CHECK_FAILS(shardless_compose(client, "Gossip", note), "does not take \"Gossip\"");
  CHECK_OK(shardless_compose(client, "Note", note));
  CHECK(shardless_set_number(note, "parcels[0].weight", 1) == SHARDLESS_ABSENT);
  CHECK_OK(shardless_set_count(note, "parcels", 1));
  CHECK_FAILS(shardless_set_number(note, "parcels[0].weight", NAN), "cannot hold nan");
  CHECK_FAILS(shardless_set_number(note, "parcels[0].weight", 1e300), "cannot hold");
  CHECK_FAILS(shardless_set_signed(note, "parcels[0].code", 32768), "cannot hold 32768");
  CHECK_FAILS(shardless_set_number(note, "number", 0.5), "cannot hold");
  CHECK_FAILS(shardless_set_signed(note, "about", -1), "cannot hold");
  CHECK_FAILS(shardless_set_count(note, "parcels[0].code", 2), "is an optional");
  CHECK_FAILS(shardless_set_count(note, "parcels", SIZE_MAX), "at most 524288 bytes");
  CHECK_OK(shardless_set_count(note, "parcels", 300));
  CHECK_FAILS(shardless_send(client, note), "max_bytes is 1000");
}

static void check_echo(const shardless_event* event) {
  int64_t number = 0;
  CHECK(strcmp(event->text, "Note") == 0 && has_text(event->value, "text", "grüß dich"));
  CHECK(shardless_get_signed(event->value, "number", &number) == SHARDLESS_OK && number == INT64_MIN);
  CHECK(number_of(event->value, "parcels[0].code") == -32768 &&
        number_of(event->value, "parcels[1].weight") == 0);
}

void test_messages(shardless_client* client) {
  shardless_value* note = shardless_new_value();
  check_refusals(client, note);

  CHECK_OK(shardless_set_signed(note, "parcels[0].code", -32768));
  CHECK_OK(shardless_set_count(note, "parcels", 2));
  CHECK_OK(shardless_set_text(note, "text", "grüß dich", strlen("grüß dich")));
  CHECK_OK(shardless_set_signed(note, "number", INT64_MIN));
  CHECK_OK(shardless_send(client, note));
  CHECK_OK(shardless_flush(client));
  check_echo(wait_for(client, SHARDLESS_MESSAGE));

  uint64_t call = 0;
  CHECK_FAILS(shardless_call(client, note, "Note", 0, &call), "time-out");
  CHECK_OK(shardless_call(client, note, "Note", 60, &call));
  const shardless_event* answer = wait_for(client, SHARDLESS_ANSWER);
  CHECK(answer->call == call);
  check_echo(answer);

  // The server ignores this one.
  CHECK_OK(shardless_set_signed(note, "number", 0));
  CHECK_OK(shardless_call(client, note, "Note", 0.1, &call));
  answer = wait_for(client, SHARDLESS_ANSWER);
  CHECK(answer->call == call && answer->value == NULL);
  shardless_free_value(note);
}
