#pragma once

#include "nats/broker.hpp"

#include <shardless/net/nats_options.hpp>

namespace shardless::nats {

/// A user with a password, or a token, or neither.
struct NatsSecret {
  std::string user{};
  std::string password{};
  std::string token{};

  bool empty() const { return user.empty() && token.empty(); }
};

struct NatsEndpoint {
  /// `nats://HOST:PORT` or `tls://HOST:PORT`. libnats repeats a URL in its errors, so this holds no secret.
  std::string url;
  NatsSecret secret{};
  /// The host that its certificate must be for, if that is not the one in the URL.
  std::string certified_host{};
};

/// `nats://HOST:PORT/WORLD`, taken apart. Several servers are separated by commas, `tls://` insists on TLS,
/// and `USER:PASSWORD@` or `TOKEN@` may stand before a host.
struct NatsAddress {
  std::vector<NatsEndpoint> servers;
  std::string world = "world";

  /// Without secrets.
  std::string text() const;
};

bool is_nats_address(std::string_view text);
/// Throws `InputError`, which never repeats a secret.
NatsAddress parse_nats_address(std::string_view text);
/// That of `SHARDLESS_NATS_SECRET`, which is spelt as in an address. Throws likewise.
NatsSecret secret_in_environment();
/// Blanks what stands between `://` and `@`, for an error that repeats an address that is misspelt or out of
/// place. A secret with a space in it is found only if it is among the program's `arguments`.
std::string without_secrets(std::string text, std::span<const char* const> arguments = {});

using shardless::NatsOptions;

/// Is told when the connection is lost or back, on a thread of the connection.
using ConnectionLog = std::function<void(std::string_view text)>;

/// Throws `InputError` for a file that cannot be used, for credentials or a certificate that are refused, and
/// in a build without NATS; and `Unavailable` if no server answers. Once connected, it reconnects for ever.
std::unique_ptr<Broker> connect_nats(const NatsAddress& address, const NatsOptions& options,
                                     const ConnectionLog& log = {});

}  // namespace shardless::nats
