#pragma once

#include "base/system/time.hpp"
#include "protocol/datagrams.hpp"
#include "protocol/drops.hpp"
#include "protocol/netcode/token.hpp"
#include "protocol/sequence_window.hpp"

#include <shardless/detail/base/function_ref.hpp>

namespace shardless::protocol {

using detail::FunctionRef;

enum class PacketType : std::uint8_t {
  request,
  denied,
  challenge,
  response,
  keep_alive,
  payload,
  disconnect
};

/// The body of a denial for a token that is authentic but not taken. A full server's denial has no body.
enum class Denial : std::uint8_t {
  expired = 1,
  before_start,
  spent,
  wrong_server,
  no_issue_time,
  from_future
};

/// What a client says of a denial with this body. It follows "the server".
std::string_view denial_text(ByteView body);

inline constexpr std::size_t request_size = 1078;
/// A challenge token with its sequence number.
using Challenge = std::array<std::byte, 308>;

/// Between repeats of a handshake packet, and between keep-alives.
inline constexpr Duration netcode_interval = std::chrono::milliseconds{100};
inline constexpr int disconnect_copies = 10;

inline Duration silence_limit(const ConnectionParameters& parameters) {
  return parameters.timeout_seconds < 0 ? Duration::max() : std::chrono::seconds{parameters.timeout_seconds};
}

void write_request(const SealedToken& token, const Address& server, Datagrams& out);
/// Nothing if the size or the version is wrong.
std::optional<SealedToken> read_request(ByteView datagram);

/// Encrypts what goes one way. It alone picks sequence numbers, so none repeats.
class PacketSealer {
 public:
  PacketSealer(std::uint64_t protocol_id, const Key& key, std::uint64_t first_sequence = 0)
      : protocol_id_(protocol_id), sequence_(first_sequence), key_(key) {}

  void seal(PacketType type, ByteView body, const Address& to, Datagrams& out);

 private:
  std::uint64_t protocol_id_;
  std::uint64_t sequence_;
  Key key_;
};

/// An encrypted packet whose sizes are right.
struct SealedPacket {
  PacketType type;
  std::byte prefix;
  std::uint64_t sequence;
  ByteView sealed;

  static std::optional<SealedPacket> parse(ByteView datagram);
};

/// Decrypts what comes one way, and refuses replays.
class PacketOpener {
 public:
  using Buffer = std::array<std::byte, max_payload>;

  PacketOpener(std::uint64_t protocol_id, const Key& key) : protocol_id_(protocol_id), key_(key) {}

  /// The body, in `buffer`. A packet that is refused is counted.
  std::optional<ByteView> open(const SealedPacket& packet, Buffer& buffer, Drops& drops);

 private:
  std::uint64_t protocol_id_;
  Key key_;
  SequenceWindow received_;
};

}  // namespace shardless::protocol
