#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace shardless {

/// The `result` object of the report. Setting a key again replaces its value.
class Result {
 public:
  struct Entry;
  using Entries = std::vector<Entry>;
  using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::string, Entries>;
  struct Entry {
    std::string key;
    Value value;
  };

  template <std::integral Integer>
  Result& set(const std::string& key, Integer value) {
    if constexpr (std::same_as<Integer, bool>) return store(key, value);
    if constexpr (std::signed_integral<Integer>) return store(key, static_cast<std::int64_t>(value));
    return store(key, static_cast<std::uint64_t>(value));
  }
  /// JSON has no infinity or NaN, so those are written as `null`.
  Result& set(const std::string& key, double value) { return store(key, value); }
  Result& set(const std::string& key, std::string value) { return store(key, std::move(value)); }
  Result& set(const std::string& key, const Result& nested) { return store(key, nested.entries_); }

  const Entries& entries() const { return entries_; }

 private:
  Result& store(const std::string& key, Value value);

  Entries entries_;
};

}  // namespace shardless
