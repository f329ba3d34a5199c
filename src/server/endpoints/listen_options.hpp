#pragma once

#include "protocol/netcode/handshake.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace shardless::server {

struct ListenOptions {
  std::string bind = "127.0.0.1";
  /// 0 picks a free one.
  std::uint16_t port = 7777;
  std::uint16_t http_port = 8080;
  /// Whether a free HTTP port will do if that one is taken.
  bool allows_other_port = false;
  /// What tokens call the gateway, with or without a port. Empty: where it listens.
  std::string public_address{};
  /// Empty: it hands out development tokens, which it may only on loopback.
  std::string key_file{};
  /// With them, the HTTP port speaks only TLS.
  std::string certificate_file{};
  std::string private_key_file{};
  std::uint32_t max_clients = protocol::AdmissionOptions{}.max_clients;
  /// A folder of the game's own files.
  std::string web_root{};

  /// Empty: the inspector is on the HTTP port, unless others than this machine's users could reach it there.
  std::string inspector_address{};
  std::string inspector_token_file{};
  std::vector<std::string> inspector_hosts{};

  /// These throw `InputError`. The second is for so many gateways on consecutive ports.
  void check() const;
  void check_for_clients(int gateways = 1) const;
  /// What tokens call a gateway that has this UDP port.
  protocol::Address public_address_at(std::uint16_t udp_port) const;
  /// What `inspector_address` says, if anything.
  std::optional<protocol::Address> own_inspector_address() const;
};

}  // namespace shardless::server
