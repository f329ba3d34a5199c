#include "check.h"

#include <math.h>

/// Leaves its `Crate` in the value.
static uint64_t find_crate(shardless_client* client, const char* label, shardless_value* value) {
  const uint64_t* ids = NULL;
  size_t count = 0;
  for (; count < 61; CHECK_OK(shardless_entities(client, &ids, &count))) next_frame(client);
  for (size_t index = 0;; ++index) {
    CHECK(index < count);
    if (shardless_read(client, ids[index], "Crate", SHARDLESS_LATEST, value) == SHARDLESS_OK &&
        has_text(value, "label", label))
      return ids[index];
  }
}

static void check_fields_of_seventh(const shardless_value* crate) {
  int64_t whole = 0;
  uint64_t serial = 0;
  size_t count = 0;
  double number = 0;
  CHECK(shardless_get_signed(crate, "tilt", &whole) == SHARDLESS_OK && whole == -7);
  CHECK(shardless_get_unsigned(crate, "serial", &serial) == SHARDLESS_OK && serial == UINT64_MAX - 7);
  CHECK(shardless_get_count(crate, "parcels", &count) == SHARDLESS_OK && count == 2);
  CHECK(number_of(crate, "parcels[1].weight") == 2.5 && number_of(crate, "parcels[0].code") == -7);
  CHECK(number_of(crate, "size[1]") == 0.2 && number_of(crate, "is_open") == 0);

  CHECK(number_of(crate, "parcels[0].code?") == -7);
  CHECK(shardless_get_number(crate, "parcels[1].code", &number) == SHARDLESS_ABSENT);
  CHECK(shardless_get_number(crate, "parcels[2].weight", &number) == SHARDLESS_ABSENT);
  CHECK_FAILS(shardless_get_number(crate, "colour", &number), "no field \"colour\"");
  CHECK_FAILS(shardless_get_number(crate, "label", &number), "is not a number");
  CHECK_FAILS(shardless_get_signed(crate, "serial", &whole), "cannot hold");
  CHECK_FAILS(shardless_get_signed(crate, "size[0]", &whole), "cannot hold");
  CHECK_FAILS(shardless_get_unsigned(crate, "tilt", &serial), "cannot hold");
  CHECK_FAILS(shardless_get_number(crate, "tilt", NULL), "number is null");
}

static void check_numbers_in_bulk(shardless_client* client, uint64_t crate) {
  const uint64_t ids[] = {crate, 12345, crate};
  const char* const axes[] = {"y", "x"};
  double numbers[6];
  CHECK_OK(shardless_read_numbers(client, ids, 3, "Position", SHARDLESS_SMOOTH, axes, 2, numbers));
  CHECK(numbers[0] == 5 && numbers[1] == 14 && isnan(numbers[2]) && isnan(numbers[3]) && numbers[5] == 14);

  const char* const fields[] = {"tilt", "parcels[2].weight", "parcels[1].weight", "label", NULL};
  CHECK_OK(shardless_read_numbers(client, ids, 1, "Crate", SHARDLESS_LATEST, fields, 3, numbers));
  CHECK(numbers[0] == -7 && isnan(numbers[1]) && numbers[2] == 2.5);
  CHECK_FAILS(shardless_read_numbers(client, NULL, 0, "Crate", SHARDLESS_LATEST, fields, 4, NULL),
              "is not a number");
  CHECK_FAILS(shardless_read_numbers(client, ids, 1, "Crate", SHARDLESS_LATEST, fields, 5, numbers),
              "a field is null");
  CHECK_FAILS(shardless_read_numbers(client, ids, 1, "Crate", SHARDLESS_LATEST, fields, 1, NULL),
              "numbers is null");
}

void test_entities(shardless_client* client) {
  shardless_value* value = shardless_new_value();
  double number = 0;
  CHECK_FAILS(shardless_get_number(value, "x", &number), "the value is empty");
  const uint64_t sunk = find_crate(client, "crate 8", value);
  const uint64_t crate = find_crate(client, "crate 7", value);
  check_fields_of_seventh(value);
  CHECK_FAILS(shardless_read(client, crate, "Drift", SHARDLESS_LATEST, value),
              "does not replicate \"Drift\"");
  CHECK_FAILS(shardless_read(client, crate, "Crate", 9, value), "moment");
  CHECK(shardless_read(client, crate, "HitPoints", SHARDLESS_LATEST, value) == SHARDLESS_ABSENT);
  CHECK_OK(shardless_read(client, crate, "Position", SHARDLESS_SMOOTH, value));
  CHECK(number_of(value, "x") == 14 && number_of(value, "y") == 5 && number_of(value, "teleports") < 16);
  check_numbers_in_bulk(client, crate);

  shove(client, sunk);
  const shardless_event* left = wait_for(client, SHARDLESS_LEAVE);
  CHECK(left->entity == sunk && left->departure == SHARDLESS_DESTROYED);
  CHECK(shardless_read(client, sunk, "Crate", SHARDLESS_LATEST, value) == SHARDLESS_ABSENT);
  while (wait_for(client, SHARDLESS_CHANGE)->entity != crate) continue;
  CHECK_OK(shardless_changed(client, crate, "Position"));
  CHECK(shardless_changed(client, crate, "Crate") == SHARDLESS_ABSENT);
  shardless_free_value(value);
}
