#include "transport/web/routes.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::transport {
namespace {

WebServer::Handler always(HttpResponse response) {
  return [response = std::move(response)](const HttpRequest&) { return response; };
}

}  // namespace

void Routes::add(const std::string& method, const std::string& path, Handler handler) {
  const std::lock_guard lock{mutex_};
  if (!by_path_[path].try_emplace(method, std::move(handler)).second)
    throw UsageError(fmt::format("{} {} already has a route", method, path));
}

const Routes::ByMethod* Routes::find(const std::string& path) const {
  if (const auto exact = by_path_.find(path); exact != by_path_.end()) return &exact->second;
  const ByMethod* best = nullptr;
  std::size_t best_length = 0;
  for (const auto& [pattern, methods] : by_path_) {
    if (pattern.size() > best_length && pattern.ends_with('*') &&
        path.starts_with(std::string_view{pattern}.substr(0, pattern.size() - 1))) {
      best = &methods;
      best_length = pattern.size();
    }
  }
  return best;
}

bool Routes::has(std::string_view method, const std::string& path) const {
  const std::lock_guard lock{mutex_};
  const ByMethod* const methods = find(path);
  return methods != nullptr && methods->contains(method);
}

Routes::Handler Routes::handler_of(const HttpRequest& request) const {
  const std::lock_guard lock{mutex_};
  const ByMethod* const methods = find(request.path);
  if (methods == nullptr) return always({404, "there is nothing at this path\n"});
  const auto route = methods->find(request.method == "HEAD" ? "GET" : request.method);
  if (route == methods->end()) {
    std::string allowed;
    for (const auto& [method, handler] : *methods) allowed += (allowed.empty() ? "" : ", ") + method;
    return always({.status = 405,
                   .body = fmt::format("this path takes only {}\n", allowed),
                   .headers = {{"allow", allowed}}});
  }
  return route->second;
}

}  // namespace shardless::transport
