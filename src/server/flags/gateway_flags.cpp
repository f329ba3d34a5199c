#include "server/flags/gateway_flags.hpp"

namespace shardless::server {

std::vector<Setting> gateway_settings(GatewayFlags& flags) {
  server::ListenOptions& listen = flags.listen;
  const auto text = [](std::string name, std::string& value, std::string help,
                       Setting::Kind kind = Setting::Kind::text) {
    return detail::text_setting(std::move(name), value, std::move(help), kind);
  };
  return {
      detail::number_setting("--port", listen.port, "UDP port for clients; 0 picks a free one", {}),
      detail::number_setting("--http-port", listen.http_port,
                             "HTTP port for WebSocket clients, the inspector and metrics; 0 picks a free one",
                             {}),
      text("--bind", listen.bind,
           "Listen on this IP address; beyond loopback a game with clients needs --key-file"),
      text("--public-address", listen.public_address,
           "The IP address, and port, that tokens name, if not the bound one"),
      text("--key-file", listen.key_file, "Take only tokens that were minted with this key",
           Setting::Kind::input_file),
      text("--tls-cert", listen.certificate_file, "Speak TLS on the HTTP port, with this PEM chain",
           Setting::Kind::input_file),
      text("--tls-key", listen.private_key_file, "The key of that certificate", Setting::Kind::input_file),
      detail::number_setting("--max-clients", listen.max_clients, "The most clients of one gateway",
                             {1, 1'000'000}),
      detail::number_setting("--gateways", flags.gateways,
                             "Gateway processes beside --workers, on consecutive ports", {0, 256}),
      text("--web-root", listen.web_root, "Serve the files of this folder on the HTTP port"),
      text("--inspector-address", listen.inspector_address,
           "Give the inspector an IP address and port of its own"),
      text("--inspector-token-file", listen.inspector_token_file,
           "Let whoever has the token in this file use the inspector, from anywhere",
           Setting::Kind::input_file),
      list_setting("--inspector-hosts", listen.inspector_hosts,
                   "Host names that the inspector may be called by"),
  };
}

}  // namespace shardless::server
