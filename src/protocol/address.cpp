#include "protocol/address.hpp"

#include "base/text/host_port.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/hash.hpp>

#include <fmt/format.h>
#include <boost/asio/ip/address.hpp>

#include <algorithm>
#include <bit>

namespace shardless::protocol {

Address Address::parse(std::string_view text) {
  const HostPort parts = split_host_port(text);
  const bool is_v6 = parts.host.find(':') != std::string::npos;
  if (parts.port && parts.is_bracketed == is_v6) return parse(parts.host, *parts.port);
  throw InputError(
      fmt::format("'{}' is not an address with a port, such as 127.0.0.1:4000 or [::1]:4000", text));
}

Address Address::parse(std::string_view host, std::uint16_t port) {
  boost::system::error_code error;
  boost::asio::ip::address parsed;
  // A token has no room for the zone of "fe80::1%eth0".
  const bool plain = host.find_first_not_of("0123456789abcdefABCDEF.:") == std::string_view::npos;
  if (plain) parsed = boost::asio::ip::make_address(std::string{host}, error);
  if (!plain || error)
    throw InputError(fmt::format("'{}' is not an IP address, such as 127.0.0.1 or ::1", host));
  if (parsed.is_v6()) return from_v6(parsed.to_v6().to_bytes(), port);
  Address address{.port = port};
  std::ranges::copy(parsed.to_v4().to_bytes(), address.host.begin());
  return address;
}

Address Address::from_v6(const std::array<std::uint8_t, 16>& host, std::uint16_t port) {
  constexpr std::array<std::uint8_t, 12> mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  if (!std::equal(mapped.begin(), mapped.end(), host.begin())) return {host, port, Family::v6};
  return {{host[12], host[13], host[14], host[15]}, port, Family::v4};
}

std::string Address::text() const {
  return family == Family::v4 ? fmt::format("{}:{}", host_text(), port)
                              : fmt::format("[{}]:{}", host_text(), port);
}

std::string Address::host_text() const {
  if (family == Family::v6) return boost::asio::ip::address_v6{host}.to_string();
  return fmt::format("{}.{}.{}.{}", host[0], host[1], host[2], host[3]);
}

bool Address::is_loopback() const {
  return family == Family::v4 ? host[0] == 127 : boost::asio::ip::address_v6{host}.is_loopback();
}

std::size_t AddressHash::operator()(const Address& address) const noexcept {
  const auto words = std::bit_cast<std::array<std::uint64_t, 2>>(address.host);
  return mix(mix(words[0] ^ (std::uint64_t{address.port} << 48U)) ^ words[1]);
}

}  // namespace shardless::protocol
