#pragma once

#include <shardless/c/client.h>

#include <stdbool.h>
#include <string.h>

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK((call) == SHARDLESS_OK)
#define CHECK_FAILS(call, text) CHECK((call) == SHARDLESS_FAILED && strstr(shardless_error(), (text)) != NULL)

/// Ends the program unless it holds.
void check(bool holds, const char* text, const char* file, int line);

/// Polls after a short sleep. A test that has polled for two minutes fails.
void next_frame(shardless_client* client);
const shardless_event* wait_for(shardless_client* client, int32_t kind);

double number_of(const shardless_value* value, const char* field);
bool has_text(const shardless_value* value, const char* field, const char* expected);
void shove(shardless_client* client, uint64_t sunk);

void test_entities(shardless_client* client);
void test_messages(shardless_client* client);
void test_prediction(shardless_client* client);
/// For the game `rooms`.
void test_spaces(const char* url);
/// Asks on the standard error for the server to be restarted.
void test_reconnecting(const char* url);
