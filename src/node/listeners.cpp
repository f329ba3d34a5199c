#include "node/listeners.hpp"

#include "core/number_text.hpp"
#include "json/text.hpp"
#include "net/descriptor.hpp"
#include "replicate/ticket.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace shardless::node {
namespace {

using connection::Address;

connection::Key key_of(const ListenOptions& options) {
  return options.key_file.empty() ? connection::random_key()
                                  : connection::parse_key(read_key_file(options.key_file));
}

std::string spent_tokens_file_of(const Address& gateway) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  return (error ? "/tmp" : folder) / fmt::format("shardless-{}-spent-tokens-{}", geteuid(), gateway.text());
}

connection::HttpResponse development_token(const connection::HttpRequest& request, const Address& gateway,
                                           const connection::Key& key) {
  if (!connection::is_local_request(request)) return {403, "development tokens are only for this machine"};
  const auto found = request.query.find("user");
  const std::string_view text = found != request.query.end() ? found->second : std::string_view{};
  const UserId user{parse_number<std::uint64_t>(text).value_or(0)};
  if (user == UserId{}) return {400, "ask for /token?user=N, with a whole number from 1 up"};
  const Bytes token = replicate::mint_token({user, gateway.text()}, key, connection::unix_now());
  connection::HttpResponse response{200,
                                    {reinterpret_cast<const char*>(token.data()), token.size()},
                                    "application/octet-stream",
                                    {{"cache-control", "no-store"}}};
  // A bundler serves its page from another port of this machine.
  if (const std::string_view origin = request.header("origin"); !origin.empty())
    response.headers.emplace("access-control-allow-origin", origin);
  return response;
}

}  // namespace

Listeners::Listeners(const ListenOptions& options, Portal& portal, int threads, gateway::Logger log)
    : frontage_{.key = key_of(options),
                .max_clients = options.max_clients,
                .threads = threads,
                .log = std::move(log)},
      udp_(Address::parse(options.bind, options.port), {.least_receive_bytes = std::size_t{4} << 20U}) {
  const bool is_for_development = options.key_file.empty();
  net::allow_many_descriptors();
  if (const std::size_t granted = udp_.receive_buffer_bytes();
      granted < (std::size_t{1} << 20U) && !is_for_development)
    frontage_.log(fmt::format(
        "UDP has a receive buffer of {} bytes, too few for hundreds of clients; raise net.core.rmem_max",
        granted));
  const Address known = options.public_address_at(udp_.address().port);
  frontage_.sockets = {&udp_, &portal.server().websocket("/play")};
  frontage_.public_addresses = {known};
  if (!is_for_development) frontage_.spent_tokens_file = spent_tokens_file_of(known);
  portal.server().route(
      "GET", "/token",
      [is_for_development, known, key = frontage_.key](const connection::HttpRequest& request) {
        if (is_for_development) return development_token(request, known, key);
        return connection::HttpResponse{403,
                                        "this server has a key, so its tokens come from whoever has that"};
      });
  frontage_.log(
      fmt::format("clients connect to {} by UDP, or to ws{}/play by WebSocket{}", known.text(),
                  portal.url().substr(std::string_view{"http"}.size()),
                  is_for_development ? "; with no --key-file, anyone on this machine gets a token" : ""));
}

}  // namespace shardless::node
