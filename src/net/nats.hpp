#pragma once

#include "net/broker.hpp"

#include <shardless/net/nats_options.hpp>

namespace shardless::net {

/// `nats://HOST:PORT/WORLD`, taken apart. Several servers are separated by commas, `tls://` insists on TLS,
/// and `USER:PASSWORD@` or `TOKEN@` may stand before a host.
struct NatsAddress {
  /// With their secrets.
  std::vector<std::string> servers;
  std::string world = "world";

  /// Without secrets.
  std::string text() const;
};

bool is_nats_address(std::string_view text);
/// Throws `InputError`, which never repeats a secret.
NatsAddress parse_nats_address(std::string_view text);

using shardless::NatsOptions;

/// Is told when the connection is found to be lost or back, on whichever thread uses it.
using ConnectionLog = std::function<void(std::string_view text)>;

/// Throws `InputError` for a file that cannot be used, for credentials or a certificate that are refused, and
/// in a build without NATS; and `Unavailable` if no server answers. Once connected, it reconnects for ever.
std::unique_ptr<Broker> connect_nats(const NatsAddress& address, const NatsOptions& options,
                                     const ConnectionLog& log = {});

}  // namespace shardless::net
