#include "client/c/abi_boundary.hpp"
#include "client/c/dynamic_value.hpp"

using shardless::c::given;
using shardless::c::guarded;

namespace {

template <class Number>
shardless_status get_any_number(const shardless_value* value, const char* field, Number* number) {
  return guarded([&] {
    const auto found = given(value, "value")->number<Number>(given(field, "field"));
    *given(number, "number") = found.value_or(0);
    return found.has_value();
  });
}

shardless_status set_any_number(shardless_value* value, const char* field, shardless_value::Number number) {
  return guarded([&] { return given(value, "value")->set_number(given(field, "field"), number); });
}

}  // namespace

shardless_value* shardless_new_value() {
  return shardless::c::or_null([] { return new shardless_value; });
}

void shardless_free_value(shardless_value* value) { delete value; }

shardless_status shardless_get_number(const shardless_value* value, const char* field, double* number) {
  return get_any_number(value, field, number);
}

shardless_status shardless_get_signed(const shardless_value* value, const char* field, int64_t* number) {
  return get_any_number(value, field, number);
}

shardless_status shardless_get_unsigned(const shardless_value* value, const char* field, uint64_t* number) {
  return get_any_number(value, field, number);
}

shardless_status shardless_get_text(const shardless_value* value, const char* field, const char** text,
                                    size_t* size) {
  return guarded([&] {
    const auto found = given(value, "value")->text(given(field, "field"));
    *given(text, "text") = found.value_or("").data();
    *given(size, "size") = found.value_or("").size();
    return found.has_value();
  });
}

shardless_status shardless_get_count(const shardless_value* value, const char* field, size_t* count) {
  return guarded([&] {
    const auto found = given(value, "value")->count(given(field, "field"));
    *given(count, "count") = found.value_or(0);
    return found.has_value();
  });
}

shardless_status shardless_set_number(shardless_value* value, const char* field, double number) {
  return set_any_number(value, field, number);
}

shardless_status shardless_set_signed(shardless_value* value, const char* field, int64_t number) {
  return set_any_number(value, field, number);
}

shardless_status shardless_set_unsigned(shardless_value* value, const char* field, uint64_t number) {
  return set_any_number(value, field, number);
}

shardless_status shardless_set_text(shardless_value* value, const char* field, const char* text,
                                    size_t size) {
  return guarded(
      [&] { return given(value, "value")->set_text(given(field, "field"), {given(text, "text"), size}); });
}

shardless_status shardless_set_count(shardless_value* value, const char* field, size_t count) {
  return guarded([&] { return given(value, "value")->set_count(given(field, "field"), count); });
}
