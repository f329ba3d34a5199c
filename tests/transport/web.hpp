#pragma once

#include "transport/web/web_server.hpp"

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace shardless::transport {

inline std::string url_of(const WebServer& web, const std::string& scheme, const std::string& path) {
  return scheme + "://" + web.address().text() + path;
}

/// A TCP connection that sends exactly what it is given.
class PlainStream {
 public:
  explicit PlainStream(const WebServer& web) : handle_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval timeout{120, 0};
    setsockopt(handle_, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    const sockaddr_in server{AF_INET, htons(web.address().port), {htonl(INADDR_LOOPBACK)}, {}};
    EXPECT_EQ(connect(handle_, reinterpret_cast<const sockaddr*>(&server), sizeof server), 0);
  }
  PlainStream(const PlainStream&) = delete;
  PlainStream& operator=(const PlainStream&) = delete;
  ~PlainStream() { close(handle_); }

  PlainStream& write(const std::string& text) {
    send(handle_, text.data(), text.size(), MSG_NOSIGNAL);
    return *this;
  }

  /// Up to and with `end`, or else until the server closes.
  std::string read(std::string_view end = {}) const {
    std::string text;
    for (char character = 0; end.empty() || !text.ends_with(end); text += character) {
      const auto size = recv(handle_, &character, 1, 0);
      EXPECT_FALSE(size < 0 && errno == EAGAIN) << "the server neither spoke nor closed";
      if (size <= 0) break;
    }
    return text;
  }

  std::string upgrade() {
    return write(
               "GET /play HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
               "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n")
        .read("\r\n\r\n");
  }

 private:
  int handle_;
};

}  // namespace shardless::transport
