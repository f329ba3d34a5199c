#pragma once

#include "transport/web/handler_scheduler.hpp"
#include "transport/web/response_bodies.hpp"
#include "transport/web/routes.hpp"
#include "transport/web/web_server.hpp"
#include "transport/web/websocket_hub.hpp"

#include <map>
#include <mutex>

namespace shardless::transport {

/// Lets other threads give a server work for as long as it runs.
struct ContextHandle {
  std::mutex mutex;
  asio::io_context* context = nullptr;
};

/// What a server's connections share. Its context comes before whatever holds a stream, which must go first.
struct ServerContext {
  WebServerOptions options;
  Routes routes;
  std::optional<asio::ssl::context> tls;
  OpenConnections connections;
  ResponseBodies response_bodies;
  /// Of the large bodies of the requests that are under way.
  std::size_t request_bytes = 0;
  asio::io_context context{1};
  HandlerScheduler scheduler{context.get_executor()};
  std::shared_ptr<ContextHandle> handle = std::make_shared<ContextHandle>();
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<WebSocketHub>> websockets;

  WebSocketHub* websocket_at(const std::string& path) {
    const std::lock_guard lock{mutex};
    const auto found = websockets.find(path);
    return found == websockets.end() ? nullptr : found->second.get();
  }
};

/// Answers the requests of one connection, on the server's thread.
void begin_http_session(ServerContext& server, TcpSocket socket, const Address& peer);

}  // namespace shardless::transport
