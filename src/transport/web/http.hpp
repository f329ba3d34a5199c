#pragma once

#include "protocol/address.hpp"

#include <map>

namespace shardless::transport {

using protocol::Address;

/// Names are in lower case, and the values of a repeated one are joined by commas.
using HttpHeaders = std::map<std::string, std::string, std::less<>>;

struct HttpRequest {
  std::string method = "GET";
  /// With its escapes decoded. A server refuses one with a ".." segment, a backslash or a control character.
  std::string path{};
  std::map<std::string, std::string, std::less<>> query{};
  HttpHeaders headers{};
  std::string body{};
  Address peer{};

  /// Sets `path` and `query` from "/path?name=value". Throws `InputError`.
  void set_target(std::string_view target);
  /// Empty if there is none.
  std::string_view header(std::string_view name) const;
};

struct HttpResponse {
  int status = 200;
  std::string body{};
  std::string content_type = "text/plain; charset=utf-8";
  HttpHeaders headers{};
};

/// Whether the peer, the Host and any Origin are all of this machine. The peer alone proves little: any web
/// page can make its visitor's browser call a loopback port.
bool is_local_request(const HttpRequest& request);

/// An http, https, ws or wss URL.
struct Url {
  bool is_secure = false;
  /// As in a Host header: "example.com", "[::1]:8080".
  std::string authority;
  std::string host;
  std::uint16_t port = 0;
  std::string target;

  /// Throws `InputError`, which does not repeat the text, since that may hold a secret.
  static Url parse(std::string_view text);
};

}  // namespace shardless::transport
