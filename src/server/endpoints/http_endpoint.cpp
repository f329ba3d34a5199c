#include "server/endpoints/http_endpoint.hpp"

#include "inspector/http/static_files.hpp"

#include <fmt/format.h>

namespace shardless::server {
namespace {

using transport::WebServer;
using transport::WebServerOptions;

std::unique_ptr<WebServer> open_server(const ListenOptions& options) {
  WebServerOptions web{.address = protocol::Address::parse(options.bind, options.http_port),
                       .certificate_file = options.certificate_file,
                       .private_key_file = options.private_key_file,
                       .max_connections = options.max_clients + std::size_t{4096}};
  try {
    return std::make_unique<WebServer>(web);
  } catch (const Error&) {
    if (!options.allows_other_port) throw;
    web.address.port = 0;
    return std::make_unique<WebServer>(web);
  }
}

std::string url_of(const WebServer& server, bool has_tls) {
  return fmt::format("http{}://{}", has_tls ? "s" : "", server.address().text());
}

}  // namespace

HttpEndpoint::HttpEndpoint(const ListenOptions& options, inspector::RequestQueue& world_requests,
                           std::span<const WebFile> files)
    : handler_(world_requests),
      server_(open_server(options)),
      url_(url_of(*server_, !options.certificate_file.empty())) {
  handler_.serve_probes(*server_);
  server_->route(
      "GET", "/shardless/*",
      [client = inspector::serve_embedded("/shardless/", inspector::browser_client())](const auto& request) {
        transport::HttpResponse response = client(request);
        response.headers.emplace("access-control-allow-origin", "*");
        return response;
      });
  const std::string inspector = open_inspector(options);
  if (!options.web_root.empty() || !files.empty()) {
    server_->route("GET", "/*",
                   options.web_root.empty() ? inspector::serve_embedded("/", files)
                                            : inspector::serve_folder("/", options.web_root));
    notices_.push_back(fmt::format("the game's page is at {}/", url_));
  } else if (!inspector_server_) {
    server_->route("GET", "/", [](const auto&) {
      return transport::HttpResponse{.status = 302, .headers = {{"location", "inspector/"}}};
    });
  }
  const bool is_exposed = inspector.starts_with("http:") &&
                          !(inspector_server_ ? *inspector_server_ : *server_).address().is_loopback();
  if (inspector_server_) notices_.push_back(fmt::format("health checks are at {}/healthz and /readyz", url_));
  notices_.push_back(fmt::format("metrics are at {0}/metrics, and the inspector at {0}/inspector/{1}",
                                 inspector,
                                 is_exposed ? " (without --tls-cert, its token travels unencrypted)" : ""));
}

std::string HttpEndpoint::open_inspector(const ListenOptions& options) {
  const bool has_token = !options.inspector_token_file.empty();
  const inspector::AccessPolicy access{
      has_token ? inspector::read_token_file(options.inspector_token_file) : "", options.inspector_hosts};
  // With a key, a proxy on this machine may be passing players on to the port.
  const bool is_public = !server_->address().is_loopback() || !options.key_file.empty();
  const std::optional<protocol::Address> own = options.own_inspector_address();
  if (!own && (has_token || !is_public)) {
    handler_.serve_inspector(*server_, access);
    return url_;
  }
  WebServerOptions web{.max_connections = 256};
  if (own) web.address = *own;
  if (!web.address.is_loopback()) {
    web.certificate_file = options.certificate_file;
    web.private_key_file = options.private_key_file;
  }
  handler_.serve_inspector(inspector_server_.emplace(web), access);
  handler_.serve_probes(*inspector_server_);
  return url_of(*inspector_server_, !web.certificate_file.empty());
}

}  // namespace shardless::server
