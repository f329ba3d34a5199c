#pragma once

#include "base/json/values.hpp"

namespace shardless::inspector {

/// Text that is JSON already.
struct JsonText {
  std::string text;
};

template <class T>
std::string to_json(const T& value) {
  if constexpr (requires { value.json(); }) {
    return value.json();
  } else if constexpr (std::same_as<T, JsonText>) {
    return value.text;
  } else if constexpr (std::convertible_to<T, std::string_view>) {
    return json_text(value);
  } else {
    JsonWriter out;
    write_value(out, value, Defaults::written);
    return out.take();
  }
}

/// The array of `make(item)`.
JsonText json_array(const auto& items, const auto& make) {
  JsonWriter out;
  out.begin_array();
  for (const auto& item : items) out.raw(to_json(make(item)));
  return {out.end_array().take()};
}

/// Collects the members of a response. Unlike a `JsonWriter`, it can be returned and added to.
class JsonObject {
 public:
  /// Starts with the described fields of a struct.
  template <class T>
  static JsonObject of(const T& value) {
    JsonObject object;
    auto add_field = [&](std::string_view name, auto member) { object.add(name, value.*member); };
    T::describe(add_field);
    return object;
  }

  JsonObject& add(std::string_view key, const auto& value) {
    members_.emplace_back(key, to_json(value));
    return *this;
  }

  std::string json() const {
    JsonWriter out;
    out.begin_object();
    for (const auto& [key, value] : members_) out.key(key).raw(value);
    return out.end_object().take();
  }

 private:
  std::vector<std::pair<std::string, std::string>> members_;
};

inline JsonText json_null() { return {"null"}; }

}  // namespace shardless::inspector
