#pragma once

#include "transport/web/http.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>

#include <optional>

namespace shardless::transport {

namespace asio = boost::asio;
namespace beast = boost::beast;

using ErrorCode = boost::system::error_code;
using WebExecutor = asio::io_context::executor_type;
using TcpSocket = asio::basic_stream_socket<asio::ip::tcp, WebExecutor>;
using WebTimer = asio::steady_timer::rebind_executor<WebExecutor>::other;

/// TCP with or without TLS. As one type, it has Beast's slow templates compiled once.
class WebStream {
 public:
  using executor_type = WebExecutor;
  using TlsStream = asio::ssl::stream<TcpSocket&>;

  /// `context` is null for plain TCP.
  WebStream(TcpSocket socket, asio::ssl::context* context)
      : tcp_(std::make_unique<TcpSocket>(std::move(socket))),
        tls_(context != nullptr ? std::make_unique<TlsStream>(*tcp_, *context) : nullptr) {}

  TcpSocket& tcp() { return *tcp_; }
  TlsStream* tls() { return tls_.get(); }
  executor_type get_executor() { return tcp_->get_executor(); }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (tls_) return tls_->async_read_some(buffers, std::forward<Handler>(handler));
    tcp_->async_read_some(buffers, std::forward<Handler>(handler));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    if (tls_) return tls_->async_write_some(buffers, std::forward<Handler>(handler));
    tcp_->async_write_some(buffers, std::forward<Handler>(handler));
  }

  /// Left alone, the kernel would hold megabytes for a stalled reader, out of sight of our own limits.
  void limit_kernel_buffer() {
    ErrorCode ignored;
    // NOLINTNEXTLINE(bugprone-unused-return-value): it repeats `ignored`, and a broken stream fails later
    tcp_->set_option(asio::socket_base::send_buffer_size{128 << 10}, ignored);
  }

  /// Ends all that is under way, with an error.
  void close() {
    ErrorCode ignored;
    tcp_->close(ignored);  // NOLINT(bugprone-unused-return-value): it repeats `ignored`
  }

  // Beast finds these two by their names. WebSocket's own closing handshake shows that nothing was cut off,
  // so TLS need not show it again.

  friend void beast_close_socket(WebStream& stream) { stream.close(); }

  template <class Handler>
  friend void async_teardown(beast::role_type role, WebStream& stream, Handler&& handler) {
    beast::websocket::async_teardown(role, stream.tcp(), std::forward<Handler>(handler));
  }

 private:
  std::unique_ptr<TcpSocket> tcp_;
  std::unique_ptr<TlsStream> tls_;
};

inline Address address_of(const asio::ip::tcp::endpoint& endpoint) {
  const asio::ip::address host = endpoint.address();
  const auto v6 = host.is_v6() ? host.to_v6() : asio::ip::make_address_v6(asio::ip::v4_mapped, host.to_v4());
  return Address::from_v6(v6.to_bytes(), endpoint.port());
}

/// Asio has no words for an error that OpenSSL only passes on from the system.
inline std::string tls_message(const ErrorCode& error) {
  const auto code = static_cast<unsigned>(error.value());
  const bool is_passed_on = error.category() == asio::error::get_ssl_category() && ERR_SYSTEM_ERROR(code);
  return is_passed_on ? std::generic_category().message(ERR_GET_REASON(code)) : error.message();
}

inline HttpHeaders headers_of(const beast::http::fields& fields) {
  HttpHeaders headers;
  for (const auto& field : fields) {
    std::string name{field.name_string()};
    for (char& character : name)
      character = character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
    const auto [header, is_new] = headers.try_emplace(std::move(name), field.value());
    if (!is_new) header->second.append(", ").append(field.value());
  }
  return headers;
}

}  // namespace shardless::transport
