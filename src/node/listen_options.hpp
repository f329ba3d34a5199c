#pragma once

#include <cstdint>
#include <string>

namespace shardless::node {

struct ListenOptions {
  std::string bind = "127.0.0.1";
  /// 0 picks a free one.
  std::uint16_t port = 7777;
  std::uint16_t http_port = 8080;
  /// What tokens call the gateway, with or without a port. Empty: where it listens.
  std::string public_address{};
  /// Empty: it hands out development tokens, which it may only on loopback.
  std::string key_file{};
  /// With them, the HTTP port speaks only TLS.
  std::string certificate_file{};
  std::string private_key_file{};
  std::uint32_t max_clients = 16'384;

  /// For so many on consecutive ports. Throws `InputError`.
  void check(int gateways = 1) const;
};

}  // namespace shardless::node
