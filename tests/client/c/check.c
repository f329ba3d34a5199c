#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

void check(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s does not hold; the last error was: %s\n", file, line, text, shardless_error());
  _Exit(1);
}

void next_frame(shardless_client* client) {
  static int frames = 0;
  CHECK(++frames < 24000);
  thrd_sleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
  CHECK_OK(shardless_poll(client));
}

const shardless_event* wait_for(shardless_client* client, int32_t kind) {
  for (;;) {
    const shardless_event* event = shardless_next_event(client);
    if (event == NULL) next_frame(client);
    if (event != NULL && event->kind == kind) return event;
  }
}

double number_of(const shardless_value* value, const char* field) {
  double number = 0;
  CHECK_OK(shardless_get_number(value, field, &number));
  return number;
}

bool has_text(const shardless_value* value, const char* field, const char* expected) {
  const char* text = NULL;
  size_t size = 0;
  CHECK_OK(shardless_get_text(value, field, &text, &size));
  return size == strlen(expected) && memcmp(text, expected, size) == 0;
}

void shove(shardless_client* client, uint64_t sunk) {
  shardless_value* message = shardless_new_value();
  CHECK_OK(shardless_compose(client, "Shove", message));
  CHECK_OK(shardless_set_unsigned(message, "sunk", sunk));
  CHECK_OK(shardless_send(client, message));
  shardless_free_value(message);
}
