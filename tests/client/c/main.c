// Plays the ferry of the compatibility tests. Usage: c_client URL TOKEN_FILE ROOMS_URL

#include "check.h"

#include <stdio.h>

static void test_bad_arguments(void) {
  CHECK(shardless_connect(NULL) == NULL && strcmp(shardless_error(), "options is null") == 0);
  CHECK(shardless_connect(&(shardless_options){0}) == NULL && strstr(shardless_error(), "sizeof") != NULL);
  CHECK(shardless_connect(&(shardless_options){.size = sizeof(shardless_options), .loss = 2}) == NULL);
  CHECK(shardless_connect(&(shardless_options){.size = sizeof(shardless_options), .patience_seconds = -1}) ==
        NULL);
  CHECK_FAILS(shardless_poll(NULL), "client is null");
  CHECK(shardless_next_event(NULL) == NULL && shardless_info_of(NULL) == NULL);
  CHECK_OK(shardless_destroy(NULL));
  CHECK(strchr(shardless_version(), '.') != NULL);
}

static void test_own_tickets(const char* token_file) {
  char token[2048];
  FILE* file = fopen(token_file, "rb");
  CHECK(file != NULL && fread(token, 1, sizeof token, file) == sizeof token && fclose(file) == 0);

  // The header of a later release has more fields.
  const struct {
    shardless_options options;
    double later;
  } longer = {{.size = sizeof longer}, 1};
  shardless_client* client = shardless_connect(&longer.options);
  wait_for(client, SHARDLESS_TICKET_WANTED);
  CHECK_OK(shardless_give_ticket(client, "junk", 4, NULL));
  wait_for(client, SHARDLESS_TICKET_WANTED);
  CHECK(strstr(shardless_info_of(client)->problem, "token") != NULL);
  CHECK_OK(shardless_give_ticket(client, token, sizeof token, NULL));
  wait_for(client, SHARDLESS_CONNECT);
  CHECK(shardless_info_of(client)->user == 77);
  CHECK_OK(shardless_destroy(client));

  // It must not wait for the ticket that never comes.
  client = shardless_connect(&longer.options);
  wait_for(client, SHARDLESS_TICKET_WANTED);
  CHECK_OK(shardless_destroy(client));
}

int main(int argc, char** argv) {
  CHECK(argc == 4);
  test_bad_arguments();
  test_own_tickets(argv[2]);

  const shardless_options options = {.size = sizeof options,
                                     .development_url = argv[1],
                                     .development_user = 5,
                                     .delay_ms = 30,
                                     .loss = 0.02};
  shardless_client* client = shardless_connect(&options);
  shardless_value* value = shardless_new_value();
  CHECK(shardless_compose(client, "Note", value) == SHARDLESS_ABSENT);
  CHECK(shardless_read(client, 1, "Position", SHARDLESS_LATEST, value) == SHARDLESS_ABSENT);
  wait_for(client, SHARDLESS_CONNECT);
  const shardless_info* info = shardless_info_of(client);
  CHECK(info->state == SHARDLESS_CONNECTED && info->user == 5);
  CHECK(info->tick_hz == 60 && info->position_step == 0x1p-32);

  test_entities(client);
  test_messages(client);
  test_prediction(client);

  CHECK_OK(shardless_read(client, shardless_info_of(client)->avatar, "Position", SHARDLESS_LATEST, value));
  CHECK_OK(shardless_disconnect(client));
  CHECK(wait_for(client, SHARDLESS_DISCONNECT)->text_size > 0);
  CHECK(shardless_info_of(client)->state == SHARDLESS_ENDED);
  CHECK_OK(shardless_destroy(client));
  CHECK(number_of(value, "y") == -6);
  shardless_free_value(value);

  test_spaces(argv[3]);
  test_reconnecting(argv[1]);
  return 0;
}
