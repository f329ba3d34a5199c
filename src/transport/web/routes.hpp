#pragma once

#include "transport/web/web_server.hpp"

#include <variant>

namespace shardless::transport {

/// Which handler answers which request. Threads may use it at the same time.
class Routes {
 public:
  using Handler = std::variant<WebServer::Handler, WebServer::AsyncHandler>;

  /// Throws `UsageError` if there is one already.
  void add(const std::string& method, const std::string& path, Handler handler);
  /// It may be one that answers with a 404 or 405.
  Handler handler_of(const HttpRequest& request) const;
  bool has(std::string_view method, const std::string& path) const;

 private:
  using ByMethod = std::map<std::string, Handler, std::less<>>;

  const ByMethod* find(const std::string& path) const;

  mutable std::mutex mutex_;
  std::map<std::string, ByMethod> by_path_;
};

}  // namespace shardless::transport
