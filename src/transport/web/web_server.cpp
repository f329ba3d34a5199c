#include "transport/web/web_server.hpp"

#include "transport/web/http_session.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <sys/resource.h>
#include <boost/asio/ip/v6_only.hpp>

#include <thread>

namespace shardless::transport {
namespace {

asio::ssl::context server_tls(const WebServerOptions& options) {
  asio::ssl::context tls{asio::ssl::context::tls_server};
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  // Otherwise OpenSSL asks the terminal for the password of an encrypted key.
  tls.set_password_callback([](std::size_t, asio::ssl::context::password_purpose) { return std::string{}; });
  const char* setting = "certificate_file";
  const std::string* file = &options.certificate_file;
  try {
    tls.use_certificate_chain_file(*file);
    setting = "private_key_file";
    file = &options.private_key_file;
    tls.use_private_key_file(*file, asio::ssl::context::pem);
  } catch (const boost::system::system_error& error) {
    throw InputError(fmt::format("cannot use '{}' as {}: {}", *file, setting, tls_message(error.code())));
  }
  if (SSL_CTX_check_private_key(tls.native_handle()) != 1)
    throw InputError(fmt::format("the key in '{}' is not the certificate's", *file));
  return tls;
}

/// The rest of the process must still be able to open its files and sockets.
std::size_t descriptors_for_connections() {
  constexpr rlim_t reserved = 512;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return SIZE_MAX;
  return limit.rlim_cur - std::min(reserved, limit.rlim_cur / 2);
}

}  // namespace

struct WebServer::State {
  ServerContext server;
  asio::basic_socket_acceptor<asio::ip::tcp, WebExecutor> acceptor{server.context.get_executor()};
  WebTimer pause{server.context.get_executor()};
  Address address;
  std::thread thread;

  void listen() {
    const Address& wanted = server.options.address;
    const asio::ip::tcp::endpoint endpoint{asio::ip::make_address(wanted.host_text()), wanted.port};
    try {
      acceptor.open(endpoint.protocol());
      acceptor.set_option(asio::socket_base::reuse_address{true});
      if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only{false});
      acceptor.bind(endpoint);
      acceptor.listen();
      address = address_of(acceptor.local_endpoint());
    } catch (const boost::system::system_error& error) {
      throw Error(fmt::format("cannot listen for HTTP on {}: {}", wanted.text(), error.code().message()));
    }
  }

  bool make_room() {
    OpenConnections& connections = server.connections;
    if (connections.size() >= server.options.max_connections) return false;
    const bool has_room = connections.anonymous() < server.options.max_anonymous_connections &&
                          connections.size() < descriptors_for_connections();
    return has_room || connections.close_oldest_anonymous();
  }

  void accept() {
    acceptor.async_accept([this](ErrorCode error, TcpSocket socket) {
      if (error) {
        // The process is out of descriptors, most likely, and trying again at once would spin.
        pause.expires_after(std::chrono::milliseconds{50});
        return pause.async_wait([this](ErrorCode) { accept(); });
      }
      accept();
      const auto peer = socket.remote_endpoint(error);
      if (!error && make_room()) begin_http_session(server, std::move(socket), address_of(peer));
    });
  }

  void run() {
    while (!server.context.stopped()) {
      try {
        server.context.run();
      } catch (const std::exception&) {
        // Beast throws for a response that it cannot write, such as one with status 1000. Unwinding has
        // closed that one connection.
        continue;
      }
    }
  }
};

WebServer::WebServer(WebServerOptions options) : state_(std::make_unique<State>()) {
  if (!options.certificate_file.empty() || !options.private_key_file.empty())
    state_->server.tls = server_tls(options);
  state_->server.options = std::move(options);
  state_->listen();
  state_->server.handle->context = &state_->server.context;
  state_->accept();
  state_->thread = std::thread{[state = state_.get()] { state->run(); }};
}

WebServer::~WebServer() {
  for (const auto& [path, hub] : state_->server.websockets) hub->wait_for_hung_up(std::chrono::seconds{1});
  state_->server.context.stop();
  state_->thread.join();
  const std::lock_guard lock{state_->server.handle->mutex};
  state_->server.handle->context = nullptr;
}

Address WebServer::address() const { return state_->address; }

void WebServer::route(const std::string& method, const std::string& path, Handler handler) {
  state_->server.routes.add(method, path, std::move(handler));
}

void WebServer::route_async(const std::string& method, const std::string& path, AsyncHandler handler) {
  state_->server.routes.add(method, path, std::move(handler));
}

Socket& WebServer::websocket(const std::string& path) {
  ServerContext& server = state_->server;
  constexpr std::size_t max_unread_of_client = 256;
  const WebSocketHub::Limits limits{server.options.max_websocket_queue, max_unread_of_client,
                                    server.options.idle_timeout};
  const std::lock_guard lock{server.mutex};
  std::unique_ptr<WebSocketHub>& hub = server.websockets[path];
  if (hub) throw UsageError(fmt::format("{} already takes WebSockets", path));
  hub = std::make_unique<WebSocketHub>(server.context.get_executor(), address(), limits);
  return *hub;
}

}  // namespace shardless::transport
