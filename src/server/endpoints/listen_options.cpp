#include "server/endpoints/listen_options.hpp"

#include "base/text/host_port.hpp"
#include "inspector/http/access_policy.hpp"
#include "inspector/http/static_files.hpp"
#include "persistence/storage/history.hpp"
#include "transport/ticket.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shardless::server {

using protocol::Address;

Address ListenOptions::public_address_at(std::uint16_t udp_port) const {
  const std::string& text = public_address.empty() ? bind : public_address;
  return persistence::naming_file("--public-address", [&] {
    return split_host_port(text).has_port ? Address::parse(text) : Address::parse(text, udp_port);
  });
}

std::optional<Address> ListenOptions::own_inspector_address() const {
  if (inspector_address.empty()) return std::nullopt;
  return persistence::naming_file("--inspector-address", [&] { return Address::parse(inspector_address); });
}

void ListenOptions::check() const {
  persistence::naming_file("--bind", [&] { return Address::parse(bind, port); });
  if (certificate_file.empty() != private_key_file.empty())
    throw InputError("--tls-cert and --tls-key need each other");
  if (!web_root.empty())
    persistence::naming_file("--web-root", [&] { return inspector::serve_folder("/", web_root); });
  const std::optional<Address> inspector = own_inspector_address();
  if (!inspector_token_file.empty()) {
    persistence::naming_file("--inspector-token-file",
                             [&] { return inspector::read_token_file(inspector_token_file); });
  } else if (!inspector_hosts.empty() || (inspector && !inspector->is_loopback())) {
    throw InputError(
        "beyond loopback the inspector needs --inspector-token-file, which `shardless key FILE` makes");
  }
}

void ListenOptions::check_for_clients(int gateways) const {
  check();
  const Address known = public_address_at(port);
  if (key_file.empty() && !(Address::parse(bind, port).is_loopback() && known.is_loopback()))
    throw InputError("beyond loopback a server needs --key-file, which `shardless key FILE` makes");
  if (known.is_wildcard()) {
    throw InputError(
        public_address.empty()
            ? fmt::format("--bind {} needs --public-address, for tokens to name", bind)
            : fmt::format("--public-address {} is no address that a client could reach", public_address));
  }
  if (split_host_port(public_address).has_port && known.port == 0)
    throw InputError("--public-address cannot have port 0; with no port it has that of --port");
  // Each would take the same token, and use the same nonces under its keys.
  if (gateways > 1 && split_host_port(public_address).has_port)
    throw InputError("with several --gateways, each has a port of its own, so --public-address takes none");
  if (std::max({port, http_port, own_inspector_address().value_or(Address{}).port}) + gateways - 1 >
      UINT16_MAX)
    throw InputError(fmt::format("the ports of {} --gateways would pass {}", gateways, UINT16_MAX));
  if (!key_file.empty()) read_key_file(key_file);
}

}  // namespace shardless::server
