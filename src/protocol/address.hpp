#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace shardless::protocol {

/// An IP address and a port.
struct Address {
  enum class Family : std::uint8_t { v4 = 1, v6 = 2 };

  /// In network order. IPv4 uses the first four bytes and leaves the others zero.
  std::array<std::uint8_t, 16> host{};
  std::uint16_t port = 0;
  Family family = Family::v4;
  /// A socket that listens on all of a machine's addresses notes here which of them a peer has written to, so
  /// that answers leave from that one. It means something only to that socket, and no comparison reads it.
  std::uint8_t local_index = 0;

  /// Reads "127.0.0.1:4000" or "[::1]:4000". Anything else, a host's name included, throws `InputError`.
  static Address parse(std::string_view text);
  /// `host` is "127.0.0.1" or "::1".
  static Address parse(std::string_view host, std::uint16_t port);
  /// An IPv4 peer of a dual-stack socket, ::ffff:a.b.c.d, becomes a.b.c.d.
  static Address from_v6(const std::array<std::uint8_t, 16>& host, std::uint16_t port);

  std::string text() const;
  std::string host_text() const;
  bool is_loopback() const;
  /// Whether it is 0.0.0.0 or ::, which stand for all of a machine's addresses.
  bool is_wildcard() const { return host == decltype(host){}; }

  bool operator==(const Address& other) const {
    // Comparing the arrays would call the library, for every packet.
    return std::memcmp(&host, &other.host, sizeof host) == 0 && port == other.port && family == other.family;
  }
};

struct AddressHash {
  std::size_t operator()(const Address& address) const noexcept;
};

}  // namespace shardless::protocol
