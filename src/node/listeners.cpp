#include "node/listeners.hpp"

#include "net/descriptor.hpp"
#include "replicate/ticket.hpp"

#include <fmt/core.h>

#include <charconv>

namespace shardless::node {
namespace {

using connection::Address;

bool has_port(std::string_view address) {
  return address.starts_with('[') ? !address.ends_with(']') : std::ranges::count(address, ':') == 1;
}

Address public_address_of(const ListenOptions& options, std::uint16_t port) {
  const std::string& text = options.public_address.empty() ? options.bind : options.public_address;
  return has_port(text) ? Address::parse(text) : Address::parse(text, port);
}

connection::Key key_of(const ListenOptions& options) {
  options.check();
  return options.key_file.empty() ? connection::random_key()
                                  : connection::parse_key(read_key_file(options.key_file));
}

}  // namespace

void ListenOptions::check(int gateways) const {
  const auto parsed = [](std::string_view flag, const auto& parse) {
    try {
      return parse();
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", flag, error.what()));
    }
  };
  const Address bound = parsed("--bind", [&] { return Address::parse(bind, port); });
  const Address known = parsed("--public-address", [&] { return public_address_of(*this, port); });
  if (key_file.empty() && !(bound.is_loopback() && known.is_loopback()))
    throw InputError("beyond loopback a server needs --key-file, which `shardless key FILE` makes");
  if (known.host == Address{}.host)
    throw InputError(fmt::format("--bind {} needs --public-address, for tokens to name", bind));
  // Each would take the same token, and use the same nonces under its keys.
  if (gateways > 1 && has_port(public_address))
    throw InputError("with several --gateways, each has a port of its own, so --public-address takes none");
  if (std::max(port, http_port) + gateways - 1 > UINT16_MAX)
    throw InputError(fmt::format("the ports of {} --gateways would pass {}", gateways, UINT16_MAX));
  if (certificate_file.empty() != private_key_file.empty())
    throw InputError("--tls-cert and --tls-key need each other");
  if (!key_file.empty()) read_key_file(key_file);
}

Listeners::Listeners(const ListenOptions& options, int threads, gateway::Logger log)
    : frontage_{.key = key_of(options),
                .max_clients = options.max_clients,
                .threads = threads,
                .log = std::move(log)},
      is_for_development_(options.key_file.empty()),
      udp_(Address::parse(options.bind, options.port)),
      web_({.address = Address::parse(options.bind, options.http_port),
            .certificate_file = options.certificate_file,
            .private_key_file = options.private_key_file,
            .max_connections = options.max_clients + std::size_t{4096}}),
      url_(fmt::format("http{}://{}", options.certificate_file.empty() ? "" : "s", web_.address().text())) {
  net::allow_many_descriptors();
  if (const std::size_t granted = udp_.receive_buffer_bytes();
      granted < (std::size_t{1} << 20U) && !is_for_development_)
    frontage_.log(fmt::format(
        "UDP has a receive buffer of {} bytes, too few for hundreds of clients; raise net.core.rmem_max",
        granted));
  frontage_.sockets = {&udp_, &web_.websocket("/play")};
  frontage_.public_addresses = {public_address_of(options, udp_.address().port)};
  web_.route("GET", "/token",
             [this](const connection::HttpRequest& request) { return development_token(request); });
  frontage_.log(fmt::format(
      "clients connect to {} by UDP, or to {}/play by WebSocket{}", frontage_.public_addresses.front().text(),
      url_, is_for_development_ ? "; with no --key-file, anyone on this machine gets a token" : ""));
}

connection::HttpResponse Listeners::development_token(const connection::HttpRequest& request) const {
  if (!is_for_development_) return {403, "this server has a key, so its tokens come from whoever has that"};
  if (!connection::is_local_request(request)) return {403, "development tokens are only for this machine"};
  const auto found = request.query.find("user");
  const std::string_view text = found != request.query.end() ? found->second : std::string_view{};
  UserId user;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), user.value);
  if (error != std::errc{} || end != text.data() + text.size() || user == UserId{})
    return {400, "ask for /token?user=N, with a whole number from 1 up"};
  const Bytes token = replicate::mint_token({user, frontage_.public_addresses.front().text()}, frontage_.key,
                                            connection::unix_now());
  return {200,
          {reinterpret_cast<const char*>(token.data()), token.size()},
          "application/octet-stream",
          {{"cache-control", "no-store"}}};
}

}  // namespace shardless::node
