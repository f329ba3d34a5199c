#pragma once

#include "connection/response_bodies.hpp"
#include "connection/routes.hpp"
#include "connection/web_pipes.hpp"
#include "connection/web_server.hpp"
#include "connection/web_turns.hpp"

#include <map>
#include <mutex>

namespace shardless::connection {

/// Lets other threads give a server work for as long as it runs.
struct Hatch {
  std::mutex mutex;
  asio::io_context* context = nullptr;
};

/// What a server's connections share. Its context comes before whatever holds a stream, which must go first.
struct Site {
  WebServerOptions options;
  Routes routes;
  std::optional<asio::ssl::context> tls;
  OpenConnections connections;
  ResponseBodies response_bodies;
  /// Of the large bodies of the requests that are under way.
  std::size_t request_bytes = 0;
  asio::io_context context{1};
  HandlerTurns turns{context.get_executor()};
  std::shared_ptr<Hatch> hatch = std::make_shared<Hatch>();
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<WebPipes>> websockets;

  WebPipes* websocket_at(const std::string& path) {
    const std::lock_guard lock{mutex};
    const auto found = websockets.find(path);
    return found == websockets.end() ? nullptr : found->second.get();
  }
};

/// Answers the requests of one connection, on the site's context.
void begin_visit(Site& site, TcpSocket socket, const Address& peer);

}  // namespace shardless::connection
