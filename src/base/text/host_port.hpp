#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shardless {

struct HostPort {
  /// Without the brackets of an IPv6 address. Empty if the text names none.
  std::string host;
  bool is_bracketed = false;
  /// Whether a colon follows the host.
  bool has_port = false;
  /// None unless it is a number from 0 to 65535.
  std::optional<std::uint16_t> port;
};

/// Splits "host", "host:80", "[::1]" or "[::1]:80". Other text, such as "::1" or "[::1", gives an empty host.
HostPort split_host_port(std::string_view text);

}  // namespace shardless
