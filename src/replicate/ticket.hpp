#pragma once

#include "connection/link.hpp"
#include "connection/token.hpp"

#include <shardless/replicate/protocol.hpp>
#include <shardless/replicate/ticket.hpp>

/// The terms on which both ends use the connection below them.
namespace shardless::replicate {

/// "shardles" in ASCII.
inline constexpr std::uint64_t protocol_id = 0x73656c6472616873;

/// The largest message of the engine's own: the schema, an entity, or the cells.
inline constexpr std::size_t max_engine_message = std::size_t{256} << 10U;

connection::LinkOptions link_options(const ProtocolOptions& protocol);
Bytes mint_token(const TokenRequest& request, const connection::Key& key, connection::UnixTime now);

inline connection::Channel channel_for(Reliability reliability) {
  return reliability == Reliability::reliable ? connection::Channel::reliable
                                              : connection::Channel::unreliable;
}

}  // namespace shardless::replicate
