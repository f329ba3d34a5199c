#pragma once

#include "gateway/gateway.hpp"
#include "server/endpoints/http_endpoint.hpp"
#include "transport/udp/udp_socket.hpp"

namespace shardless::server {

/// A gateway's real sockets: UDP, and WebSocket at the HTTP endpoint's /play.
class Listeners {
 public:
  /// The options have been checked for clients. Throws `Error` if the port is taken.
  Listeners(const ListenOptions& options, HttpEndpoint& http_endpoint, int threads, gateway::Logger log);

  const gateway::ListenConfig& listen_config() const { return listen_config_; }

 private:
  gateway::ListenConfig listen_config_;
  transport::UdpSocket udp_;
};

}  // namespace shardless::server
