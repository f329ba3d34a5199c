#pragma once

#include "server/endpoints/listen_options.hpp"
#include "server/flags/settings.hpp"

namespace shardless::server {

/// What the flags for clients and the HTTP port were set to.
struct GatewayFlags {
  server::ListenOptions listen;
  /// Whether `--http-port` was given.
  bool has_http_port = false;
  /// How many processes `--workers` starts for them.
  int gateways = 1;
};

/// Settings that write to `flags`.
std::vector<Setting> gateway_settings(GatewayFlags& flags);

}  // namespace shardless::server
