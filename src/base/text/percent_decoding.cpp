#include "base/text/percent_decoding.hpp"

#include <uriparser/Uri.h>

#include <algorithm>

namespace shardless {

std::optional<std::string> percent_decode(std::string_view text, Plus plus) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  std::string decoded{text};
  const char* const end =
      uriUnescapeInPlaceExA(decoded.data(), plus == Plus::space ? URI_TRUE : URI_FALSE, URI_BR_DONT_TOUCH);
  decoded.resize(static_cast<std::size_t>(end - decoded.data()));
  // uriparser copies a malformed escape unchanged, while each valid one shortens the text by two.
  if (std::ssize(text) - std::ssize(decoded) != 2 * std::ranges::count(text, '%')) return std::nullopt;
  return decoded;
}

}  // namespace shardless
