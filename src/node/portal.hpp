#pragma once

#include "inspect/front.hpp"
#include "node/listen_options.hpp"

#include <shardless/inspect/web_file.hpp>

namespace shardless::node {

/// A process's HTTP port, with health checks, the browser client and the game's files. The inspector and the
/// metrics are on it too, or on a port of their own.
class Portal {
 public:
  /// The options have been checked. Throws `Error` if a port is taken.
  Portal(const ListenOptions& options, inspect::Desk& world, std::span<const WebFile> files);

  inspect::Front& front() { return front_; }
  connection::WebServer& server() { return *server_; }
  const std::string& url() const { return url_; }
  /// Lines that say what is where, once. They wait so that a start that fails prints only its error.
  std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }

 private:
  /// Returns the URL of its server.
  std::string open_inspector(const ListenOptions& options);

  inspect::Front front_;
  std::unique_ptr<connection::WebServer> server_;
  std::string url_;
  std::vector<std::string> notices_;
  std::optional<connection::WebServer> inspector_server_;
};

}  // namespace shardless::node
