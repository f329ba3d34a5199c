#include "transport/web/web_client.hpp"

#include "transport/web/websocket_hub.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <boost/asio/connect.hpp>

namespace shardless::transport {
namespace {

/// Opens a stream to a URL's host. It is done once `is_ready`, or once it has a `failure`.
class Connector {
 public:
  Connector(asio::io_context& context, Url url, const WebClientOptions& options)
      : url_(std::move(url)),
        tls_(client_tls(url_, options)),
        stream_(TcpSocket{context.get_executor()}, tls_ ? &*tls_ : nullptr),
        resolver_(context),
        timer_(context.get_executor(), options.timeout) {
    timer_.async_wait([this](ErrorCode error) {
      if (!error && !is_ready_) fail(asio::error::timed_out);
    });
    ErrorCode is_name;
    const asio::ip::address literal = asio::ip::make_address(url_.host, is_name);
    if (tls_) expect_host(is_name.failed());
    // Resolving starts a thread, which a thousand bots can do without.
    if (!is_name) {
      connect({{literal, url_.port}});
      return;
    }
    resolver_.async_resolve(url_.host, std::to_string(url_.port),
                            [this](ErrorCode error, const auto& results) {
                              if (error || !failure_.empty()) return fail(error);
                              connect({results.begin(), results.end()});
                            });
  }

  const Url& url() const { return url_; }
  bool is_ready() const { return is_ready_; }
  const std::string& failure() const { return failure_; }
  WebStream& stream() { return stream_; }

 private:
  static std::optional<asio::ssl::context> client_tls(const Url& url, const WebClientOptions& options) {
    if (!url.is_secure) return std::nullopt;
    asio::ssl::context tls{asio::ssl::context::tls_client};
    SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
    tls.set_verify_mode(asio::ssl::verify_peer);
    try {
      options.authorities_file.empty() ? tls.set_default_verify_paths()
                                       : tls.load_verify_file(options.authorities_file);
    } catch (const boost::system::system_error& error) {
      throw InputError(fmt::format("cannot use '{}' as authorities_file: {}", options.authorities_file,
                                   tls_message(error.code())));
    }
    return tls;
  }

  void expect_host(bool is_name) {
    SSL* const session = stream_.tls()->native_handle();
    const char* const host = url_.host.c_str();
    const bool is_set =
        is_name ? SSL_set1_host(session, host) == 1 && SSL_set_tlsext_host_name(session, host) == 1
                : X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host) == 1;
    if (!is_set) throw InputError(fmt::format("TLS cannot check the host '{}'", url_.host));
  }

  void connect(const std::vector<asio::ip::tcp::endpoint>& endpoints) {
    asio::async_connect(stream_.tcp(), endpoints, [this](ErrorCode error, const asio::ip::tcp::endpoint&) {
      if (error || !tls_) return finish(error);
      stream_.tls()->async_handshake(asio::ssl::stream_base::client,
                                     [this](ErrorCode outcome) { finish(outcome); });
    });
  }

  void finish(ErrorCode error) {
    if (error || !failure_.empty()) return fail(error);
    is_ready_ = true;
    timer_.cancel();
  }

  void fail(ErrorCode error) {
    if (!failure_.empty()) return;
    const long verify_result = tls_ ? SSL_get_verify_result(stream_.tls()->native_handle()) : X509_V_OK;
    failure_ = fmt::format(
        "cannot connect to {}: {}", url_.authority,
        verify_result == X509_V_OK
            ? error.message()
            : fmt::format("its certificate is refused: {}", X509_verify_cert_error_string(verify_result)));
    stream_.close();
    timer_.cancel();
  }

  Url url_;
  std::optional<asio::ssl::context> tls_;
  WebStream stream_;
  asio::ip::tcp::resolver resolver_;
  WebTimer timer_;
  bool is_ready_ = false;
  std::string failure_;
};

class WebSocketClient final : public Socket {
 public:
  WebSocketClient(Url url, const WebClientOptions& options)
      : connector_(context_, std::move(url), options),
        hub_(context_.get_executor(), {},
             {options.max_websocket_queue, max_unread_of_server, options.timeout}) {}

  Address address() const override { return address_; }

  void send(const Datagrams& batch, Instant now) override {
    const std::lock_guard lock{mutex_};
    poll();
    for (std::size_t index = 0; index < batch.size(); ++index) {
      server_ = batch.peer(index);
      // What was sent while connecting is held, so that a handshake starts without delay.
      if (is_connected_ || outgoing_.size() < max_held_while_connecting)
        outgoing_.add(only_peer, batch.bytes(index));
    }
    flush(now);
  }

  void receive(Instant now, OnDatagram on_datagram) override {
    {
      const std::lock_guard lock{mutex_};
      poll();
      flush(now);
    }
    hub_.receive(now, [&](const Address&, ByteView bytes) { on_datagram(server_, bytes); });
  }

  Drops drops() const override { return hub_.drops(); }

  void hang_up(const Address& /*peer*/, Instant now) override {
    const std::lock_guard lock{mutex_};
    hub_.hang_up(only_peer, now);
    poll();
    is_done_ = true;
  }

  void take_hang_ups(OnHangUp on_hang_up) override {
    if (!connector_.failure().empty() && !std::exchange(is_done_, true))
      on_hang_up(server_, connector_.failure());
    hub_.take_hang_ups([&](const Address&, std::string_view reason) { on_hang_up(server_, reason); });
  }

 private:
  static constexpr Address only_peer{};
  static constexpr std::size_t max_unread_of_server = 8192;
  static constexpr std::size_t max_held_while_connecting = 4;

  void poll() {
    context_.restart();
    // A message takes a handler or two. The bound keeps a flood from holding the caller.
    for (std::size_t handlers = 0; handlers < max_unread_of_server / 2 && context_.poll_one() != 0;)
      ++handlers;
    if (is_connected_ || is_done_ || !connector_.is_ready()) return;
    is_connected_ = true;
    ErrorCode ignored;
    address_ = address_of(connector_.stream().tcp().local_endpoint(ignored));
    hub_.connect(only_peer, std::move(connector_.stream()), connector_.url());
  }

  void flush(Instant now) {
    if (!is_connected_ || outgoing_.size() == 0) return;
    hub_.send(outgoing_, now);
    outgoing_.clear();
    poll();
  }

  std::mutex mutex_;
  asio::io_context context_{1};
  Connector connector_;
  WebSocketHub hub_;
  Address address_;
  Address server_;
  Datagrams outgoing_;
  bool is_connected_ = false;
  bool is_done_ = false;
};

}  // namespace

std::unique_ptr<Socket> connect_websocket(std::string_view url, const WebClientOptions& options) {
  return std::make_unique<WebSocketClient>(Url::parse(url), options);
}

HttpResponse fetch(std::string_view url, const HttpRequest& request, const WebClientOptions& options) {
  const Instant deadline = std::chrono::steady_clock::now() + options.timeout;
  asio::io_context context{1};
  Connector connector{context, Url::parse(url), options};
  while (!connector.is_ready() && connector.failure().empty()) context.run_one();
  if (!connector.is_ready()) throw Error(connector.failure());

  beast::http::request<beast::http::string_body> message;
  message.method_string(request.method);
  message.target(connector.url().target);
  message.set(beast::http::field::host, connector.url().authority);
  for (const auto& [name, value] : request.headers) message.set(name, value);
  message.body() = request.body;
  message.keep_alive(false);
  message.prepare_payload();
  constexpr std::size_t max_buffered = std::size_t{64} << 10U;
  beast::flat_buffer buffer{max_buffered};
  beast::http::response_parser<beast::http::string_body> parser;
  parser.body_limit(options.max_body_bytes);
  parser.skip(request.method == "HEAD");
  ErrorCode outcome = asio::error::timed_out;
  beast::http::async_write(connector.stream(), message, [&](ErrorCode error, std::size_t) {
    if (error) {
      outcome = error;
      return;
    }
    beast::http::async_read(connector.stream(), buffer, parser,
                            [&](ErrorCode result, std::size_t) { outcome = result; });
  });
  context.restart();
  context.run_until(deadline);
  const ErrorCode result = outcome;
  // Nothing that is under way may outlive what it points to.
  connector.stream().close();
  context.run();
  if (result == beast::http::error::body_limit)
    throw Error(fmt::format("the answer of {} is over max_body_bytes, which is {}", connector.url().authority,
                            options.max_body_bytes));
  if (result) throw Error(fmt::format("no answer from {}: {}", connector.url().authority, result.message()));
  auto response = parser.release();
  return {static_cast<int>(response.result_int()), std::move(response.body()),
          response[beast::http::field::content_type], headers_of(response)};
}

}  // namespace shardless::transport
