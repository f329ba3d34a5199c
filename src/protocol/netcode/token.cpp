#include "protocol/netcode/token.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::protocol {
namespace {

constexpr std::uint32_t max_token_servers = 32;

using PlainToken = std::array<std::byte, sizeof SealedToken::bytes - tag_size>;

/// An IPv6 address is written as eight little-endian groups.
std::size_t host_byte_at(const Address& address, std::size_t place) {
  return address.family == Address::Family::v4 ? place : place ^ 1U;
}

std::size_t host_size(const Address& address) { return address.family == Address::Family::v4 ? 4 : 16; }

Address read_token_address(ByteReader& in) {
  Address address{.family = static_cast<Address::Family>(in.number<std::uint8_t>())};
  if (address.family != Address::Family::v4 && address.family != Address::Family::v6)
    throw InputError("the token has an address that is neither IPv4 nor IPv6");
  for (std::size_t place = 0; place < host_size(address); ++place)
    address.host[host_byte_at(address, place)] = in.number<std::uint8_t>();
  address.port = in.number<std::uint16_t>();
  return address.family == Address::Family::v4 ? address : Address::from_v6(address.host, address.port);
}

auto associated_with(const SealedToken& token) {
  std::array<std::byte, netcode_version.size() + 16> bytes{};
  SpanWriter out{bytes};
  out.raw(netcode_version);
  out.number(token.protocol_id);
  out.number(token.expires);
  return bytes;
}

void check_token_options(const TokenOptions& options) {
  if (options.game_data.size() > sizeof TokenUserData::game_data) {
    throw InputError(fmt::format("a token's game_data is {} bytes; the limit is {}", options.game_data.size(),
                                 sizeof TokenUserData::game_data));
  }
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  if (options.lifetime.count() < 1 || options.lifetime.count() > most)
    throw InputError(
        fmt::format("a token's lifetime is {} s; it must be from 1 to {}", options.lifetime.count(), most));
  if (options.timeout.count() == 0 || options.timeout.count() > most) {
    throw InputError(fmt::format("a token's timeout is {} s; it must be from 1 to {}, or negative for none",
                                 options.timeout.count(), most));
  }
}

}  // namespace

ByteView TokenUserData::given_data() const {
  std::size_t size = game_data.size();
  while (size > game_data_size && game_data[size - 1] == std::byte{}) --size;
  return std::span{game_data}.first(size);
}

void TokenUserData::write(SpanWriter& out) const {
  out.number(user);
  out.number<std::int64_t>(issued.time_since_epoch().count());
  out.raw(game_data);
}

TokenUserData TokenUserData::read(ByteReader& in) {
  TokenUserData user_data;
  user_data.user = in.number<std::uint64_t>();
  user_data.issued = UnixTime{UnixTime::duration{in.number<std::int64_t>()}};
  read_into(in, user_data.game_data);
  return user_data;
}

void ConnectionParameters::write(SpanWriter& out) const {
  out.number(timeout_seconds);
  out.number(static_cast<std::uint32_t>(servers.size()));
  for (const Address& address : servers) {
    out.number(static_cast<std::uint8_t>(address.family));
    for (std::size_t place = 0; place < host_size(address); ++place)
      out.number(address.host[host_byte_at(address, place)]);
    out.number(address.port);
  }
  out.raw(client_to_server);
  out.raw(server_to_client);
}

ConnectionParameters ConnectionParameters::read(ByteReader& in) {
  ConnectionParameters parameters;
  parameters.timeout_seconds = in.number<std::int32_t>();
  if (parameters.timeout_seconds == 0)
    throw InputError("the token's timeout is 0 s; it must be from 1 up, or negative for none");
  const auto count = in.number<std::uint32_t>();
  if (count < 1 || count > max_token_servers)
    throw InputError(
        fmt::format("the token has {} addresses; it must have 1 to {}", count, max_token_servers));
  while (parameters.servers.size() < count) parameters.servers.push_back(read_token_address(in));
  read_into(in, parameters.client_to_server);
  read_into(in, parameters.server_to_client);
  return parameters;
}

SealedToken PrivateToken::seal(std::uint64_t protocol_id, std::uint64_t expires, const Key& key) const {
  PlainToken plain{};
  SpanWriter out{plain};
  out.number(client_id);
  parameters.write(out);
  user_data.write(out);
  out.number(user_data.game_data_size);
  SealedToken sealed{.protocol_id = protocol_id, .expires = expires};
  fill_randomly(sealed.nonce);
  encrypt(sealed.bytes.data(), plain, associated_with(sealed), sealed.nonce, key);
  return sealed;
}

std::optional<PrivateToken> PrivateToken::open(const SealedToken& sealed, const Key& key) {
  PlainToken plain;
  if (!decrypt(plain.data(), sealed.bytes, associated_with(sealed), sealed.nonce, key)) return std::nullopt;
  ByteReader in{plain};
  PrivateToken token{in.number<std::uint64_t>(), ConnectionParameters::read(in), TokenUserData::read(in)};
  token.user_data.game_data_size = in.number<std::uint8_t>();
  if (token.user_data.game_data_size > token.user_data.game_data.size())
    throw InputError("the token states a size for its data that is over the limit");
  return token;
}

Bytes mint_token(const TokenOptions& options, const Key& key, UnixTime now) {
  check_token_options(options);
  const auto timeout = static_cast<std::int32_t>(std::max<std::int64_t>(options.timeout.count(), -1));
  PrivateToken token{.parameters = {timeout, {options.server}, random_key(), random_key()},
                     .user_data = {.user = options.user, .issued = now}};
  // A server ignores an id that is connected, so the user's own would lock them out after a silent drop.
  fill_randomly(std::as_writable_bytes(std::span{&token.client_id, 1}));
  std::ranges::copy(options.game_data, token.user_data.game_data.begin());
  token.user_data.game_data_size = static_cast<std::uint8_t>(options.game_data.size());
  const auto expires = std::chrono::ceil<std::chrono::seconds>(now + options.lifetime);
  const SealedToken sealed = token.seal(options.protocol_id, unix_seconds(expires), key);

  Bytes bytes(token_size);
  SpanWriter out{bytes};
  out.raw(netcode_version);
  out.number(sealed.protocol_id);
  out.number(unix_seconds(now));
  out.number(sealed.expires);
  out.raw(sealed.nonce);
  out.raw(sealed.bytes);
  token.parameters.write(out);
  return bytes;
}

ConnectToken ConnectToken::parse(ByteView bytes) {
  if (bytes.size() != token_size)
    throw InputError(fmt::format("the token is {} bytes; it must be {}", bytes.size(), token_size));
  ByteReader in{bytes};
  if (!std::ranges::equal(in.raw(netcode_version.size()), netcode_version))
    throw InputError("the token is not one of netcode 1.02");
  ConnectToken token;
  token.sealed.protocol_id = in.number<std::uint64_t>();
  token.created = in.number<std::uint64_t>();
  token.sealed.expires = in.number<std::uint64_t>();
  if (token.created > token.sealed.expires) throw InputError("the token expires before it was created");
  read_into(in, token.sealed.nonce);
  read_into(in, token.sealed.bytes);
  token.parameters = ConnectionParameters::read(in);
  return token;
}

}  // namespace shardless::protocol
