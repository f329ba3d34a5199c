#pragma once

#include "connection/udp_socket.hpp"
#include "connection/web_server.hpp"
#include "gateway/gateway.hpp"
#include "node/listen_options.hpp"

namespace shardless::node {

/// A gateway's real sockets: UDP, and HTTP with WebSocket at /play.
class Listeners {
 public:
  /// Throws `InputError` for bad options, and `Error` if a port is taken.
  Listeners(const ListenOptions& options, int threads, gateway::Logger log);

  const gateway::Frontage& frontage() const { return frontage_; }
  std::string url() const { return url_; }

 private:
  connection::HttpResponse development_token(const connection::HttpRequest& request) const;

  gateway::Frontage frontage_;
  bool is_for_development_;
  connection::UdpSocket udp_;
  connection::WebServer web_;
  std::string url_;
};

}  // namespace shardless::node
