#pragma once

#include "base/json/writing.hpp"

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
    return json_of(value, Defaults::written);
  }
}

/// The array of `make(item)`.
JsonText json_array(const auto& items, const auto& make) {
  std::string text = "[";
  for (const auto& item : items) text.append(text.size() > 1 ? ", " : "").append(to_json(make(item)));
  return {std::move(text += ']')};
}

class JsonObject {
 public:
  /// Starts with the fields of a struct.
  template <class T>
  static JsonObject of(const T& value) {
    const std::string text = to_json(value);
    JsonObject object;
    object.members_ = text.substr(1, text.size() - 2);
    return object;
  }

  /// `key` needs no escapes.
  JsonObject& add(std::string_view key, const auto& value) {
    members_.append(members_.empty() ? "\"" : ", \"").append(key).append("\": ").append(to_json(value));
    return *this;
  }

  std::string json() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

inline JsonText json_null() { return {"null"}; }

}  // namespace shardless::inspector
