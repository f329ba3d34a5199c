#include "protocol/reliability/link_header.hpp"

#include <shardless/core/error.hpp>

namespace shardless::protocol {
namespace {

constexpr unsigned close_flag = 0x80;
constexpr unsigned version_flag = 0x40;
constexpr unsigned probe_flag = 0x20;
constexpr unsigned reliable_flag = 0x10;
constexpr unsigned unreliable_flag = 0x08;
/// The low bits count the acknowledgement's bytes. All of them set say that a byte with the count follows.
constexpr std::size_t long_bits_mark = 0x07;

}  // namespace

bool LinkHeader::has_length_byte() const {
  return is_padded || acknowledgement.bits.size() >= long_bits_mark;
}

std::size_t LinkHeader::size() const {
  const std::size_t bytes = acknowledgement.bits.size();
  return 3 + (version ? 2 : 0) + (bytes == 0 ? 0 : 3 + bytes) + (has_length_byte() ? 1 : 0);
}

void LinkHeader::write(SpanWriter& out) const {
  const std::size_t bytes = acknowledgement.bits.size();
  out.number<std::uint8_t>((version ? version_flag : 0) | (is_probe ? probe_flag : 0) |
                           (has_reliable ? reliable_flag : 0) | (has_unreliable ? unreliable_flag : 0) |
                           (has_length_byte() ? long_bits_mark : bytes));
  if (version) out.number(*version);
  out.number(number);
  if (bytes == 0) return;
  out.number(acknowledgement.newest);
  out.number(acknowledgement.delay_ms);
  if (has_length_byte()) out.number<std::uint8_t>(bytes);
  out.raw(acknowledgement.bits);
}

LinkHeader LinkHeader::read(ByteReader& in, std::uint16_t own_version) {
  const unsigned flags = in.number<std::uint8_t>();
  LinkHeader header;
  if ((flags & version_flag) != 0) header.version = in.number<std::uint16_t>();
  if (header.version.value_or(own_version) != own_version) return header;
  header.is_probe = (flags & probe_flag) != 0;
  header.has_reliable = (flags & reliable_flag) != 0;
  header.has_unreliable = (flags & unreliable_flag) != 0;
  header.number = in.number<std::uint16_t>();
  std::size_t bytes = flags & long_bits_mark;
  if (bytes == 0) return header;
  header.acknowledgement.newest = in.number<std::uint16_t>();
  header.acknowledgement.delay_ms = in.number<std::uint8_t>();
  if (bytes == long_bits_mark) bytes = in.number<std::uint8_t>();
  if (bytes == 0 || bytes > Acknowledgement::max_bytes)
    throw InputError("an acknowledgement has an impossible length");
  header.acknowledgement.bits = in.raw(bytes);
  return header;
}

bool is_close_packet(ByteView packet) {
  return !packet.empty() && (static_cast<unsigned>(packet[0]) & close_flag) != 0;
}

void write_close_packet(const CloseStatus& close_status, SpanWriter& out) {
  const CloseCause cause =
      close_status.cause <= CloseCause::overflow ? close_status.cause : CloseCause::closed;
  out.number<std::uint8_t>(close_flag | static_cast<unsigned>(cause));
  const ByteView reason = std::as_bytes(std::span{close_status.reason});
  std::size_t size = std::min(reason.size(), max_reason);
  // Not in the middle of a UTF-8 character.
  while (size > 0 && size < reason.size() && (reason[size] & std::byte{0xc0}) == std::byte{0x80}) --size;
  out.raw(reason.first(size));
}

CloseStatus read_close_packet(ByteView packet) {
  const auto cause = static_cast<CloseCause>(static_cast<unsigned>(packet[0]) & ~close_flag);
  const ByteView reason = packet.subspan(1, std::min(packet.size() - 1, max_reason));
  return {cause <= CloseCause::overflow ? cause : CloseCause::closed,
          true,
          {reinterpret_cast<const char*>(reason.data()), reason.size()}};
}

}  // namespace shardless::protocol
