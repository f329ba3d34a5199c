#pragma once

#include "transport/socket.hpp"
#include "transport/web/http.hpp"

namespace shardless::transport {

struct WebClientOptions {
  /// A PEM file of the authorities to trust, in place of the system's. The host's name is always checked.
  std::string authorities_file{};
  /// For opening a WebSocket, or for all of a `fetch`.
  Duration timeout = std::chrono::seconds{10};
  std::size_t max_websocket_queue = std::size_t{1} << 20U;
  std::size_t max_body_bytes = std::size_t{8} << 20U;
};

/// A socket whose datagrams all go to one WebSocket, whatever their address, and whose arrivals seem to come
/// from the address last sent to. It connects while it is polled, and reports a failure as a hang-up. Throws
/// `InputError` for a bad URL or file.
std::unique_ptr<Socket> connect_websocket(std::string_view url, const WebClientOptions& options = {});

/// Makes one request, with the method, headers and body of `request`, and waits for the answer. Throws
/// `Error` if none comes.
HttpResponse fetch(std::string_view url, const HttpRequest& request = {},
                   const WebClientOptions& options = {});

}  // namespace shardless::transport
