#include "transport/web/http.hpp"

#include "base/text/percent_decoding.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace shardless::transport {
namespace {

std::string decode_url_part(std::string_view text, Plus plus) {
  std::optional<std::string> decoded = percent_decode(text, plus);
  if (!decoded) throw InputError("a '%' in the URL is not followed by two hexadecimal digits");
  return std::move(*decoded);
}

std::pair<std::string, std::string> split_once(const std::string& text, char separator) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

}  // namespace

void HttpRequest::set_target(std::string_view target) {
  const auto [encoded_path, encoded_query] = split_once(std::string{target}, '?');
  path = decode_url_part(encoded_path, Plus::literal);
  if (!path.starts_with('/') || (path + '/').find("/../") != std::string::npos ||
      path.find('\\') != std::string::npos || std::ranges::any_of(path, absl::ascii_iscntrl))
    throw InputError("a path must start with '/', and hold no '..', backslash or control character");
  query.clear();
  for (const absl::string_view parameter : absl::StrSplit(encoded_query, '&', absl::SkipEmpty())) {
    const auto [name, value] = split_once(std::string{parameter}, '=');
    query[decode_url_part(name, Plus::space)] = decode_url_part(value, Plus::space);
  }
}

}  // namespace shardless::transport
