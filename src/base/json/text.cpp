#include "base/json/text.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

#include <array>
#include <bit>

namespace shardless {
namespace {

struct Character {
  std::uint32_t code = 0;
  /// 0 if the bytes are not UTF-8.
  std::size_t size = 0;

  /// Those that turn the direction of writing count too.
  bool is_control() const {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
  }
};

Character first_character(std::string_view text) {
  constexpr std::array<std::uint32_t, 5> lowest_code{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<std::uint8_t>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return {lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return {};
  std::uint32_t code = lead & (0x7fU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = (code << 6U) | (next & 0x3f);
  }
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code < lowest_code.at(size) || code > 0x10ffff || is_surrogate ? Character{} : Character{code, size};
}

}  // namespace

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t size = first_character(text).size;
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.size == 0) {
      shown += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(text.front()));
    } else if (next.is_control()) {
      shown += next.code == '\n' ? "\\n" : fmt::format("\\u{:04x}", next.code);
    } else {
      shown += text.substr(0, next.size);
    }
    text.remove_prefix(next.size == 0 ? 1 : next.size);
  }
  return shown;
}

std::string json_string(std::string_view text) {
  if (!is_utf8(text)) throw InputError(fmt::format("the name '{}' is not UTF-8, which JSON needs", text));
  std::string escaped;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return '"' + printable(escaped) + '"';
}

std::string json_text(std::string_view text) {
  return is_utf8(text) ? json_string(text) : json_string(printable(text));
}

}  // namespace shardless
