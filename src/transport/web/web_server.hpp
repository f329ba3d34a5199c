#pragma once

#include "transport/socket.hpp"
#include "transport/web/http.hpp"

namespace shardless::transport {

struct WebServerOptions {
  /// Port 0 picks a free one, and [::] takes IPv4 too.
  Address address{.host = {127, 0, 0, 1}};
  /// PEM files. With them, the server speaks only TLS.
  std::string certificate_file{};
  std::string private_key_file{};
  std::uint32_t max_header_bytes = 8U << 10U;
  std::size_t max_body_bytes = std::size_t{1} << 20U;
  /// WebSockets count too. Past it, a new connection is closed at once.
  std::size_t max_connections = 20'000;
  /// For a whole request to arrive, a whole response to leave, or a WebSocket's peer to show a valid token.
  Duration idle_timeout = std::chrono::seconds{30};
  /// For each WebSocket, in bytes. One whose reader falls further behind is closed.
  std::size_t max_websocket_queue = std::size_t{1} << 20U;
  /// HTTP connections, and WebSockets that have shown no valid token. Past it, the oldest is closed.
  std::size_t max_anonymous_connections = 4096;
  std::size_t max_header_fields = 100;
  /// Of the large bodies of all requests that are under way, and of all responses. Past them, the status is
  /// 503.
  std::size_t max_all_request_bytes = std::size_t{16} << 20U;
  std::size_t max_all_response_bytes = std::size_t{256} << 20U;
};

/// Answers one request, from any thread and at any time. Only the first response counts.
using Respond = std::function<void(HttpResponse response)>;

/// What is sent if no response has come in time.
struct Fallback {
  Duration after;
  HttpResponse response;
};

/// HTTP/1.1 and WebSocket on one port, served by a thread of its own.
class WebServer {
 public:
  /// It runs on the server's thread, which serves nobody else meanwhile. If it throws, the response is a 400
  /// with the message of an `InputError`, or else a bare 500.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;
  /// The same, for a response that another thread gives.
  using AsyncHandler = std::function<Fallback(const HttpRequest&, Respond)>;

  /// Throws `InputError` if the TLS files are unusable, and `Error` if the address cannot be bound.
  explicit WebServer(WebServerOptions options);
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;
  /// Gives WebSockets that were hung up a second to send what they hold. Then no handler runs again.
  ~WebServer();

  Address address() const;

  /// A path that ends in '*' takes all that start with the rest; the longest match wins. GET also serves
  /// HEAD.
  void route(const std::string& method, const std::string& path, Handler handler);
  void route_async(const std::string& method, const std::string& path, AsyncHandler handler);
  /// Takes WebSockets at this path, each as one peer of the socket, which lives as long as the server.
  Socket& websocket(const std::string& path);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace shardless::transport
