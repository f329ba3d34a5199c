#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shardless {

bool is_utf8(std::string_view text);

/// Escapes control characters and bytes that are not UTF-8, so that a terminal shows them and obeys none.
std::string printable(std::string_view text);

/// In quotes. Throws `InputError` if it is not UTF-8.
std::string json_string(std::string_view text);
/// The same for people to read, with any bytes.
std::string json_text(std::string_view text);

/// None unless all of the text is a number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{value} : std::nullopt;
}

}  // namespace shardless
