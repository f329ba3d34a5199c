#include "transport/web/http.hpp"

#include "base/text/host_port.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace shardless::transport {
namespace {

bool names_this_machine(std::string_view url) {
  try {
    const std::string host = Url::parse(url).host;
    return host == "localhost" || Address::parse(host, 0).is_loopback();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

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
  if (text.find(' ') != std::string_view::npos || std::ranges::any_of(text, absl::ascii_iscntrl))
    throw InputError("a URL cannot hold a space or a control character");
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(std::string{text.substr(0, text.find('#'))}, absl::MaxSplits("://", 1));
  const std::string scheme = absl::AsciiStrToLower(parts.first);
  const std::string& rest = parts.second;
  Url url;
  url.is_secure = scheme == "https" || scheme == "wss";
  if (!url.is_secure && scheme != "http" && scheme != "ws")
    throw InputError("a URL must start with ws://, wss://, http:// or https://");
  url.authority = rest.substr(0, rest.find_first_of("/?"));
  url.target = rest.substr(url.authority.size());
  if (!url.target.starts_with('/')) url.target.insert(0, 1, '/');

  const HostPort server = split_host_port(url.authority);
  if (server.has_port && !server.port) throw InputError("a URL's port must be from 0 to 65535");
  if (server.host.empty() || server.host.find_first_of("@[]") != std::string::npos)
    throw InputError("a URL must name a host, with no user, and with an IPv6 address in brackets");
  url.host = server.host;
  url.port = server.port.value_or(url.is_secure ? 443 : 80);
  return url;
}

}  // namespace shardless::transport
