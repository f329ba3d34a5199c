#pragma once

#include "protocol/netcode/token.hpp"
#include "protocol/reliability/link.hpp"

#include <shardless/replicate/protocol.hpp>
#include <shardless/replicate/ticket.hpp>

/// The terms on which both ends use the connection below them.
namespace shardless::transport {

/// "shardles" in ASCII.
inline constexpr std::uint64_t protocol_id = 0x73656c6472616873;

/// The largest message of the engine's own: the schema, an entity, or the cells.
inline constexpr std::size_t max_engine_message = std::size_t{256} << 10U;

protocol::LinkOptions link_options(const ProtocolOptions& protocol);
Bytes mint_token(const TokenRequest& request, const protocol::Key& key, protocol::UnixTime now);

inline protocol::LinkChannel channel_for(Reliability reliability) {
  return reliability == Reliability::reliable ? protocol::LinkChannel::reliable
                                              : protocol::LinkChannel::unreliable;
}

}  // namespace shardless::transport
