#pragma once

#include "connection/web_server.hpp"

namespace shardless::connection {

/// Which handler answers which request. Threads may use it at the same time.
class Routes {
 public:
  /// Throws `UsageError` if there is one already.
  void add(const std::string& method, const std::string& path, WebServer::Handler handler);
  /// The handler's answer, or a 404 or 405.
  HttpResponse answer(const HttpRequest& request) const;

 private:
  using ByMethod = std::map<std::string, WebServer::Handler, std::less<>>;

  const ByMethod* find(const std::string& path) const;

  mutable std::mutex mutex_;
  std::map<std::string, ByMethod> by_path_;
};

}  // namespace shardless::connection
