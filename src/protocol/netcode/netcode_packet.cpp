#include "protocol/netcode/netcode_packet.hpp"

namespace shardless::protocol {
namespace {

auto associated_with_packet(std::uint64_t protocol_id, std::byte prefix) {
  std::array<std::byte, netcode_version.size() + 9> bytes{};
  SpanWriter out{bytes};
  out.raw(netcode_version);
  out.number(protocol_id);
  bytes.back() = prefix;
  return bytes;
}

bool is_body_size_of(PacketType type, std::size_t size) {
  switch (type) {
    case PacketType::denied:
      return size <= sizeof(Denial);
    case PacketType::disconnect:
      return size == 0;
    case PacketType::challenge:
    case PacketType::response:
      return size == sizeof(Challenge);
    case PacketType::keep_alive:
      return size == 8;
    case PacketType::payload:
      return size >= 1 && size <= max_payload;
    default:
      return false;
  }
}

}  // namespace

std::string_view denial_text(ByteView body) {
  if (body.empty()) return "is full";
  switch (static_cast<Denial>(body[0])) {
    case Denial::expired:
      return "finds the token expired; if it is fresh, the minter's clock is behind the server's";
    case Denial::before_start:
      return "finds the token older than its own start; if it is fresh, the minter's clock is behind the "
             "server's";
    case Denial::spent:
      return "has seen the token before; each connection needs a fresh one";
    case Denial::wrong_server:
      return "refuses a token that names any address but its own";
    case Denial::no_issue_time:
      return "refuses a token without a time of issue in its user data";
    case Denial::from_future:
      return "refuses the token, since the minter's clock is ahead of the server's";
  }
  return "refuses the token";
}

void write_request(const SealedToken& token, const Address& server, Datagrams& out) {
  SpanWriter packet{out.prepare()};
  packet.number(static_cast<std::uint8_t>(PacketType::request));
  packet.raw(netcode_version);
  packet.number(token.protocol_id);
  packet.number(token.expires);
  packet.raw(token.nonce);
  packet.raw(token.bytes);
  out.commit(server, packet.size());
}

std::optional<SealedToken> read_request(ByteView datagram) {
  if (datagram.size() != request_size) return std::nullopt;
  ByteReader in{datagram.subspan(1)};
  if (!std::ranges::equal(in.raw(netcode_version.size()), netcode_version)) return std::nullopt;
  SealedToken token{.protocol_id = in.number<std::uint64_t>(), .expires = in.number<std::uint64_t>()};
  read_into(in, token.nonce);
  read_into(in, token.bytes);
  return token;
}

void PacketSealer::seal(PacketType type, ByteView body, const Address& to, Datagrams& out) {
  const std::uint64_t sequence = sequence_++;
  const std::size_t width = (std::bit_width(sequence | 1U) + 7U) / 8U;
  const auto prefix = static_cast<std::byte>(width << 4U | static_cast<unsigned>(type));
  SpanWriter packet{out.prepare()};
  packet.skip(1)[0] = prefix;
  std::memcpy(packet.skip(width).data(), &sequence, width);
  encrypt(packet.skip(body.size() + tag_size).data(), body, associated_with_packet(protocol_id_, prefix),
          sequence, key_);
  out.commit(to, packet.size());
}

std::optional<SealedPacket> SealedPacket::parse(ByteView datagram) {
  if (datagram.empty()) return std::nullopt;
  const auto type = static_cast<PacketType>(datagram[0] & std::byte{0x0f});
  const auto width = static_cast<std::size_t>(datagram[0] >> 4U);
  const std::size_t overhead = 1 + width + tag_size;
  if (width < 1 || width > 8 || datagram.size() < overhead ||
      !is_body_size_of(type, datagram.size() - overhead))
    return std::nullopt;
  std::uint64_t sequence = 0;
  std::memcpy(&sequence, &datagram[1], width);
  return SealedPacket{type, datagram[0], sequence, datagram.subspan(1 + width)};
}

std::optional<ByteView> PacketOpener::open(const SealedPacket& packet, Buffer& buffer, Drops& drops) {
  const bool is_guarded = packet.type >= PacketType::keep_alive;
  if (is_guarded && !received_.is_new(packet.sequence)) {
    drops.count(Drop::replayed_packet);
    return std::nullopt;
  }
  if (!decrypt(buffer.data(), packet.sealed, associated_with_packet(protocol_id_, packet.prefix),
               packet.sequence, key_)) {
    drops.count(Drop::damaged);
    return std::nullopt;
  }
  if (is_guarded) received_.add(packet.sequence);
  return ByteView{buffer.data(), packet.sealed.size() - tag_size};
}

}  // namespace shardless::protocol
