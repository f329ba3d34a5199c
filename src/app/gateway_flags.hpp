#pragma once

#include "app/settings.hpp"
#include "node/listen_options.hpp"

namespace shardless::app {

/// What the flags for clients and the HTTP port were set to.
struct GatewayFlags {
  node::ListenOptions listen;
  /// Whether `--http-port` was given.
  bool has_http_port = false;
  /// How many processes `--workers` starts for them.
  int gateways = 1;
};

/// Settings that write to `flags`.
std::vector<Setting> gateway_settings(GatewayFlags& flags);

}  // namespace shardless::app
