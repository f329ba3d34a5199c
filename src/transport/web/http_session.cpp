#include "transport/web/http_session.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <boost/asio/post.hpp>

namespace shardless::transport {
namespace {

/// Beast writes a header as it is, so text from a request could otherwise add headers of its own.
bool has_line_break_in_header(const HttpResponse& response) {
  std::string all = response.content_type;
  for (const auto& [name, value] : response.headers) all += name + value;
  return all.find_first_of("\r\n") != std::string::npos;
}

HttpResponse server_failure() { return {500, "the server failed to answer\n"}; }

HttpResponse too_busy(std::string_view setting, std::size_t limit) {
  return {.status = 503,
          .body = fmt::format("the server is busy: it has reached {}, which is {}\n", setting, limit),
          .headers = {{"retry-after", "1"}}};
}

/// One connection, until it closes or becomes a WebSocket.
class HttpSession : public std::enable_shared_from_this<HttpSession> {
 public:
  HttpSession(ServerContext& server, TcpSocket socket, const Address& peer)
      : server_(&server),
        entry_(std::make_unique<OpenConnections::Entry>(server.connections)),
        peer_(peer),
        stream_(std::move(socket), server.tls ? &*server.tls : nullptr),
        timer_(server.context.get_executor()),
        // It also bounds a chunk's header, which Beast's own limits leave out.
        buffer_(std::size_t{server.options.max_header_bytes} + 4096) {}
  HttpSession(const HttpSession&) = delete;
  HttpSession& operator=(const HttpSession&) = delete;
  ~HttpSession() { server_->request_bytes -= reserved_; }

  void start() {
    entry_->close = [this] {
      stream_.close();
      timer_.cancel();
    };
    stream_.limit_kernel_buffer();
    if (stream_.tls() == nullptr) return read();
    restart_timer();
    stream_.tls()->async_handshake(asio::ssl::stream_base::server,
                                   [self = shared_from_this()](ErrorCode error) {
                                     if (!error) self->read();
                                   });
  }

 private:
  void restart_timer() {
    timer_.expires_after(server_->options.idle_timeout);
    timer_.async_wait([weak_self = weak_from_this()](ErrorCode error) {
      const auto self = weak_self.lock();
      if (self && !error) self->stream_.close();
    });
  }

  void read() {
    restart_timer();
    entry_->renew();
    parser_.emplace();
    parser_->header_limit(server_->options.max_header_bytes);
    parser_->body_limit(server_->options.max_body_bytes);
    beast::http::async_read_header(stream_, buffer_, *parser_,
                                   [self = shared_from_this()](ErrorCode error, std::size_t) {
                                     error ? self->on_read(error) : self->on_header();
                                   });
  }

  void on_header() {
    const WebServerOptions& options = server_->options;
    if (std::cmp_greater(std::distance(parser_->get().begin(), parser_->get().end()),
                         options.max_header_fields))
      return write({431, fmt::format("the header is over max_header_fields, which is {}\n",
                                     options.max_header_fields)},
                   false);
    if (parser_->is_done()) return on_read({});
    if (const std::size_t size = parser_->content_length().value_or(options.max_body_bytes);
        size > ResponseBodies::small_size) {
      if (!has_use_for_body()) return on_read({});
      if (server_->request_bytes + size > options.max_all_request_bytes)
        return write(too_busy("max_all_request_bytes", options.max_all_request_bytes), false);
      server_->request_bytes += reserved_ = size;
    }
    beast::http::async_read(
        stream_, buffer_, *parser_,
        [self = shared_from_this()](ErrorCode error, std::size_t) { self->on_read(error); });
  }

  /// Empty if it is malformed.
  std::string path() const {
    HttpRequest request;
    try {
      request.set_target(parser_->get().target());
    } catch (const InputError&) {
      return {};
    }
    return request.path;
  }

  bool has_use_for_body() const {
    const std::string method = parser_->get().method_string();
    return method != "GET" && server_->routes.has(method, path());
  }

  void schedule_request() {
    const auto work = [this] {
      timer_.cancel();
      if (auto response = handle_request()) write(std::move(*response), may_keep_alive());
    };
    if (server_->websocket_at(path()) != nullptr) return work();
    // This wait is all that keeps the connection alive.
    timer_.expires_after(server_->options.idle_timeout);
    timer_.async_wait([self = shared_from_this()](ErrorCode) {});
    server_->scheduler.run(weak_from_this(), work);
  }

  /// After a body that was not read, the next request could not be found.
  bool may_keep_alive() const { return parser_->is_done() && parser_->get().keep_alive(); }

  void on_read(ErrorCode error) {
    using Failure = beast::http::error;
    const WebServerOptions& options = server_->options;
    if (!error) {
      schedule_request();
    } else if (error == Failure::header_limit || error == Failure::buffer_overflow) {
      write(
          {431, fmt::format("the header is over max_header_bytes, which is {}\n", options.max_header_bytes)},
          false);
    } else if (error == Failure::body_limit) {
      write({413, fmt::format("the body is over max_body_bytes, which is {}\n", options.max_body_bytes)},
            false);
    } else if (error.category() == make_error_code(Failure::bad_method).category() &&
               error != Failure::end_of_stream) {
      write({400, fmt::format("the request is malformed: {}\n", error.message())}, false);
    }
  }

  void start_async(const WebServer::AsyncHandler& handler, const HttpRequest& request) {
    const std::uint64_t serial = ++requests_;
    Fallback fallback = handler(
        request, [handle = server_->handle, weak_self = weak_from_this(), serial](HttpResponse response) {
          const std::lock_guard lock{handle->mutex};
          if (handle->context == nullptr) return;
          asio::post(*handle->context, [weak_self, serial, response = std::move(response)]() mutable {
            if (const auto self = weak_self.lock()) self->finish_async(serial, std::move(response));
          });
        });
    awaited_ = serial;
    // This wait is all that keeps the connection alive.
    timer_.expires_after(fallback.after);
    timer_.async_wait([self = shared_from_this(), serial, response = std::move(fallback.response)](
                          ErrorCode) { self->finish_async(serial, response); });
  }

  void finish_async(std::uint64_t serial, HttpResponse response) {
    if (awaited_ != serial) return;
    awaited_ = 0;
    write(std::move(response), may_keep_alive());
  }

  /// Nothing if the stream has become a WebSocket, or the response comes later.
  std::optional<HttpResponse> handle_request() {
    WebSocketHub::Upgrade& message = parser_->get();
    HttpRequest request{.method = message.method_string(),
                        .headers = headers_of(message),
                        .body = std::move(message.body()),
                        .peer = peer_};
    try {
      request.set_target(message.target());
      WebSocketHub* const hub = server_->websocket_at(request.path);
      if (hub == nullptr) {
        const Routes::Handler handler = server_->routes.handler_of(request);
        if (const auto* quick = std::get_if<WebServer::Handler>(&handler)) return (*quick)(request);
        start_async(std::get<WebServer::AsyncHandler>(handler), request);
        return std::nullopt;
      }
      if (!beast::websocket::is_upgrade(message))
        return HttpResponse{.status = 426,
                            .body = "this path takes only WebSockets\n",
                            .headers = {{"upgrade", "websocket"}}};
      hub->accept(peer_, std::move(stream_), message, std::move(entry_));
      return std::nullopt;
    } catch (const InputError& error) {
      return HttpResponse{400, fmt::format("{}\n", error.what())};
    } catch (const std::exception&) {
      return server_failure();
    }
  }

  void write(HttpResponse response, bool keep_alive) {
    if (has_line_break_in_header(response)) response = server_failure();
    const bool is_head = parser_->get().method() == beast::http::verb::head;
    parser_.reset();
    server_->request_bytes -= std::exchange(reserved_, 0);
    const std::size_t limit = server_->options.max_all_response_bytes;
    body_ = server_->response_bodies.hold(std::move(response.body), limit);
    if (!body_) {
      response = too_busy("max_all_response_bytes", limit);
      body_ = server_->response_bodies.hold(std::move(response.body), limit);
    }
    restart_timer();
    response_ = {};
    response_.result(response.status);
    response_.set(beast::http::field::content_type, response.content_type);
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    response_.keep_alive(keep_alive);
    const bool may_have_body = response.status != 204 && response.status != 304;
    if (may_have_body) response_.content_length(body_->size());
    if (may_have_body && !is_head) response_.body() = {body_->data(), body_->size()};
    beast::http::async_write(stream_, response_,
                             [self = shared_from_this(), keep_alive](ErrorCode error, std::size_t) {
                               if (error) return;
                               self->response_ = {};
                               self->body_.reset();
                               if (keep_alive) return self->read();
                               // NOLINTNEXTLINE(bugprone-unused-return-value): it repeats `error`
                               self->stream_.tcp().shutdown(TcpSocket::shutdown_send, error);
                               self->discard_the_rest();
                             });
  }

  /// Closing with bytes unread would reset the stream, and the peer might never see why it was refused.
  void discard_the_rest() {
    buffer_.clear();
    stream_.tcp().async_read_some(buffer_.prepare(4096),
                                  [self = shared_from_this()](ErrorCode error, std::size_t) {
                                    if (!error) self->discard_the_rest();
                                  });
  }

  ServerContext* server_;
  std::unique_ptr<OpenConnections::Entry> entry_;
  Address peer_;
  WebStream stream_;
  WebTimer timer_;
  beast::flat_buffer buffer_;
  std::optional<beast::http::request_parser<beast::http::string_body>> parser_;
  /// What its request's body has of `ServerContext::request_bytes`.
  std::size_t reserved_ = 0;
  std::shared_ptr<const std::string> body_;
  beast::http::response<beast::http::span_body<const char>> response_;
  std::uint64_t requests_ = 0;
  /// The request whose response is to come later, or 0.
  std::uint64_t awaited_ = 0;
};

}  // namespace

void begin_http_session(ServerContext& server, TcpSocket socket, const Address& peer) {
  std::make_shared<HttpSession>(server, std::move(socket), peer)->start();
}

}  // namespace shardless::transport
