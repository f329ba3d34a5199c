#pragma once

#include "connection/udp_socket.hpp"
#include "gateway/gateway.hpp"
#include "node/portal.hpp"

namespace shardless::node {

/// A gateway's real sockets: UDP, and WebSocket at the portal's /play.
class Listeners {
 public:
  /// The options have been checked for clients. Throws `Error` if the port is taken.
  Listeners(const ListenOptions& options, Portal& portal, int threads, gateway::Logger log);

  const gateway::Frontage& frontage() const { return frontage_; }

 private:
  gateway::Frontage frontage_;
  connection::UdpSocket udp_;
};

}  // namespace shardless::node
