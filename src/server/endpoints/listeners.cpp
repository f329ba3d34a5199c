#include "server/endpoints/listeners.hpp"

#include "base/json/text.hpp"
#include "base/process/descriptor.hpp"
#include "base/text/number_text.hpp"
#include "transport/ticket.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace shardless::server {
namespace {

using protocol::Address;

protocol::Key token_key_of(const ListenOptions& options) {
  return options.key_file.empty() ? protocol::random_key()
                                  : protocol::parse_key(read_key_file(options.key_file));
}

std::string spent_tokens_file_of(const Address& gateway) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  return (error ? "/tmp" : folder) / fmt::format("shardless-{}-spent-tokens-{}", geteuid(), gateway.text());
}

transport::HttpResponse development_token(const transport::HttpRequest& request, const Address& gateway,
                                          const protocol::Key& key) {
  if (!transport::is_local_request(request)) return {403, "development tokens are only for this machine"};
  const auto found = request.query.find("user");
  const std::string_view text = found != request.query.end() ? found->second : std::string_view{};
  const UserId user{parse_number<std::uint64_t>(text).value_or(0)};
  if (user == UserId{}) return {400, "ask for /token?user=N, with a whole number from 1 up"};
  const Bytes token = transport::mint_token({user, gateway.text()}, key, protocol::unix_now());
  transport::HttpResponse response{200,
                                   {reinterpret_cast<const char*>(token.data()), token.size()},
                                   "application/octet-stream",
                                   {{"cache-control", "no-store"}}};
  // A bundler serves its page from another port of this machine.
  if (const std::string_view origin = request.header("origin"); !origin.empty())
    response.headers.emplace("access-control-allow-origin", origin);
  return response;
}

}  // namespace

Listeners::Listeners(const ListenOptions& options, HttpEndpoint& http_endpoint, int threads,
                     gateway::Logger log)
    : listen_config_{.key = token_key_of(options),
                     .max_clients = options.max_clients,
                     .threads = threads,
                     .log = std::move(log)},
      udp_(Address::parse(options.bind, options.port), {.least_receive_bytes = std::size_t{4} << 20U,
                                                        .least_sockets = static_cast<std::size_t>(threads)}) {
  const bool is_for_development = options.key_file.empty();
  allow_many_descriptors();
  if (const std::size_t granted = udp_.receive_buffer_bytes();
      granted < (std::size_t{1} << 20U) && !is_for_development)
    listen_config_.log(fmt::format(
        "UDP has a receive buffer of {} bytes, too few for hundreds of clients; raise net.core.rmem_max",
        granted));
  const Address known = options.public_address_at(udp_.address().port);
  listen_config_.sockets = {&udp_, &http_endpoint.server().websocket("/play")};
  listen_config_.public_addresses = {known};
  if (!is_for_development) listen_config_.spent_tokens_file = spent_tokens_file_of(known);
  http_endpoint.server().route(
      "GET", "/token",
      [is_for_development, known, key = listen_config_.key](const transport::HttpRequest& request) {
        if (is_for_development) return development_token(request, known, key);
        return transport::HttpResponse{403,
                                       "this server has a key, so its tokens come from whoever has that"};
      });
  listen_config_.log(
      fmt::format("clients connect to {} by UDP, or to ws{}/play by WebSocket{}", known.text(),
                  http_endpoint.url().substr(std::string_view{"http"}.size()),
                  is_for_development ? "; with no --key-file, anyone on this machine gets a token" : ""));
}

}  // namespace shardless::server
