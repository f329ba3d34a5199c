#pragma once

#include "inspector/http/http_handler.hpp"
#include "server/endpoints/listen_options.hpp"

#include <shardless/inspect/web_file.hpp>

namespace shardless::server {

/// A process's HTTP port, with health checks, the browser client and the game's files. The inspector and the
/// metrics are on it too, or on a port of their own.
class HttpEndpoint {
 public:
  /// The options have been checked. Throws `Error` if a port is taken.
  HttpEndpoint(const ListenOptions& options, inspector::RequestQueue& world_requests,
               std::span<const WebFile> files);

  inspector::HttpHandler& handler() { return handler_; }
  transport::WebServer& server() { return *server_; }
  const std::string& url() const { return url_; }
  /// Lines that say what is where, once. They wait so that a start that fails prints only its error.
  std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }

 private:
  /// Returns the URL of its server.
  std::string open_inspector(const ListenOptions& options);

  inspector::HttpHandler handler_;
  std::unique_ptr<transport::WebServer> server_;
  std::string url_;
  std::vector<std::string> notices_;
  std::optional<transport::WebServer> inspector_server_;
};

}  // namespace shardless::server
