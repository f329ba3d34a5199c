#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shardless::tool {

bool is_utf8(std::string_view text);

/// Escapes control characters and bytes that are not UTF-8, so that a terminal shows them and obeys none.
std::string printable(std::string_view text);

/// In quotes. Throws `InputError` if it is not UTF-8.
std::string json_string(std::string_view text);

/// Such as `1 tick` or `2 ticks`.
std::string counted(std::uint64_t count, std::string_view one, std::string_view many = {});

/// None unless all of the text is a number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{value} : std::nullopt;
}

/// These write to standard output, and throw `Error` if that fails.
void print(std::string_view text);
void print_line(std::string_view untrusted);
void flush_output();

/// One line on standard error.
void remark(std::string_view untrusted);

}  // namespace shardless::tool
