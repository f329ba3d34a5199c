#include "base/json/text.hpp"

#include "base/json/writer.hpp"

#include <fmt/format.h>
#include <boost/locale/utf.hpp>

namespace shardless {
namespace {

namespace utf = boost::locale::utf;

/// Those that change the direction of writing count too.
bool is_control(utf::code_point code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

bool is_utf8(std::string_view text) {
  for (auto next = text.begin(); next != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) return false;
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (auto next = text.begin(); next != text.end();) {
    const auto first = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (!utf::is_valid_codepoint(code)) {
      shown += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(*first));
      next = first + 1;
    } else if (is_control(code)) {
      shown += code == '\n' ? "\\n" : fmt::format("\\u{:04x}", code);
    } else {
      shown.append(first, next);
    }
  }
  return shown;
}

std::string json_text(std::string_view text) {
  return JsonWriter{}.string(is_utf8(text) ? std::string{text} : printable(text)).take();
}

}  // namespace shardless
