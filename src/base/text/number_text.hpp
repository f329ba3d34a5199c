#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace shardless {

/// None unless all of the text is a number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{value} : std::nullopt;
}

}  // namespace shardless
