#include "transport/web/http.hpp"

#include "base/text/number_text.hpp"

#include <shardless/core/error.hpp>

#include <algorithm>

namespace shardless::transport {
namespace {

bool is_control(char letter) { return static_cast<unsigned char>(letter) < 0x20 || letter == 0x7f; }

std::string unescaped(std::string_view text, char plus_means) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      plain += text[at] == '+' ? plus_means : text[at];
      continue;
    }
    const auto byte = parse_number<std::uint8_t>(text.substr(at + 1, 2), 16);
    if (text.size() - at < 3 || !byte)
      throw InputError("a '%' in the URL is not followed by two hexadecimal digits");
    plain += static_cast<char>(*byte);
    at += 2;
  }
  return plain;
}

/// Takes the text up to the separator off the front, with the separator.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

bool names_this_machine(std::string_view url) {
  try {
    const std::string host = Url::parse(url).host;
    return host == "localhost" || Address::parse(host, 0).is_loopback();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

void HttpRequest::set_target(std::string_view target) {
  path = unescaped(take_until(target, '?'), '+');
  if (!path.starts_with('/') || (path + '/').find("/../") != std::string::npos ||
      path.find('\\') != std::string::npos || std::ranges::any_of(path, is_control))
    throw InputError("a path must start with '/', and hold no '..', backslash or control character");
  query.clear();
  while (!target.empty()) {
    std::string_view pair = take_until(target, '&');
    std::string name = unescaped(take_until(pair, '='), ' ');
    query[std::move(name)] = unescaped(pair, ' ');
  }
}

std::string_view HttpRequest::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view{} : found->second;
}

bool is_local_request(const HttpRequest& request) {
  // A proxy on this machine makes every peer look local, and may rewrite Host.
  for (const char* const mark : {"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"}) {
    if (request.headers.contains(mark)) return false;
  }
  return request.peer.is_loopback() && names_this_machine("http://" + std::string{request.header("host")}) &&
         (!request.headers.contains("origin") || names_this_machine(request.header("origin")));
}

Url Url::parse(std::string_view text) {
  if (text.find(' ') != std::string_view::npos || std::ranges::any_of(text, is_control))
    throw InputError("a URL cannot hold a space or a control character");
  text = take_until(text, '#');
  const std::string_view scheme = take_until(text, ':');
  Url url;
  url.is_secure = scheme == "https" || scheme == "wss";
  if ((!url.is_secure && scheme != "http" && scheme != "ws") || !text.starts_with("//"))
    throw InputError("a URL must start with ws://, wss://, http:// or https://");
  text.remove_prefix(2);
  url.authority = text.substr(0, text.find_first_of("/?"));
  url.target = text.substr(url.authority.size());
  if (!url.target.starts_with('/')) url.target.insert(0, 1, '/');

  std::string_view host = url.authority;
  url.port = url.is_secure ? 443 : 80;
  if (const std::size_t colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
    const auto port = parse_number<std::uint16_t>(host.substr(colon + 1));
    if (!port) throw InputError("a URL's port must be from 0 to 65535");
    url.port = *port;
    host = host.substr(0, colon);
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  url.host = bracketed ? host.substr(1, host.size() - 2) : host;
  if (url.host.empty() || url.host.find_first_of(bracketed ? "@[]" : "@[]:") != std::string::npos)
    throw InputError("a URL must name a host, with no user, and with an IPv6 address in brackets");
  return url;
}

}  // namespace shardless::transport
