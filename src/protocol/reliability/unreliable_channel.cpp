#include "protocol/reliability/unreliable_channel.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <utility>

namespace shardless::protocol {
namespace {

/// No frame starts so: it would be compressed and empty.
constexpr std::uint8_t fragment_mark = 1;

std::size_t read_whole_frame(ByteView bytes, std::size_t max_message, OnMessage on_message) {
  const auto size = read_frame(bytes, max_message, on_message);
  if (!size) throw InputError("an unreliable message is cut short");
  return *size;
}

}  // namespace

void UnreliableSender::push(const MessageFrame& frame) {
  if (frame.size() <= fragment_size) return push_item(frame.head(), frame.body(), true);
  const std::uint16_t id = next_id_++;
  ByteView rest = frame.body();
  for (std::size_t index = 0; !rest.empty(); ++index) {
    std::array<std::byte, 3 + 3 * MessageFrame::max_head> buffer{};
    SpanWriter head{buffer};
    head.number(fragment_mark);
    head.number(id);
    head.count(frame.size());
    head.count(index);
    const ByteView start = index == 0 ? frame.head() : ByteView{};
    head.raw(start);
    const std::size_t size = std::min(rest.size(), fragment_size - start.size());
    push_item(head.bytes(), rest.first(size), index == 0);
    rest = rest.subspan(size);
  }
}

void UnreliableSender::push_item(ByteView head, ByteView body, bool starts_message) {
  const ItemHeader header{static_cast<std::uint16_t>(head.size() + body.size()), starts_message, round_};
  queue_.push(std::as_bytes(std::span{&header, 1}));
  queue_.push(head);
  queue_.push(body);
}

UnreliableSender::ItemHeader UnreliableSender::next_header() {
  ItemHeader header{};
  std::memcpy(&header, queue_.bytes().data(), sizeof header);
  return header;
}

std::size_t UnreliableSender::drop_stale() {
  std::size_t dropped = 0;
  while (!queue_.empty()) {
    const ItemHeader header = next_header();
    if (header.round == round_ || (dropped == 0 && !header.starts_message)) break;
    if (header.starts_message) ++dropped;
    queue_.pop(sizeof header + header.size);
  }
  ++round_;
  return dropped;
}

bool UnreliableSender::next_fits(std::size_t room) { return !queue_.empty() && next_header().size < room; }

void UnreliableSender::write_items(SpanWriter& out) {
  std::byte& count = out.skip(1)[0];
  unsigned items = 0;
  for (; items < 255 && !queue_.empty() && next_header().size <= out.room(); ++items) {
    const std::size_t size = next_header().size;
    out.raw(queue_.bytes().subspan(sizeof(ItemHeader), size));
    queue_.pop(sizeof(ItemHeader) + size);
  }
  count = static_cast<std::byte>(items);
}

void UnreliableReceiver::read_items(ByteReader& in, std::size_t max_message, OnMessage on_message) {
  for (unsigned items = in.number<std::uint8_t>(); items > 0; --items) {
    const ByteView rest = ByteReader{in}.raw(in.remaining());
    if (!rest.empty() && rest[0] == std::byte{fragment_mark}) {
      in.raw(1);
      read_fragment(in, max_message, on_message);
    } else {
      in.raw(read_whole_frame(rest, max_message, on_message));
    }
  }
}

void UnreliableReceiver::read_fragment(ByteReader& in, std::size_t max_message, OnMessage on_message) {
  const auto id = in.number<std::uint16_t>();
  const std::uint64_t size = in.count();
  const std::uint64_t index = in.count();
  if (size > max_message + MessageFrame::max_head)
    throw InputError(
        fmt::format("a frame of {} bytes is over the receiver's max_message of {}", size, max_message));
  const std::size_t count = (size + fragment_size - 1) / fragment_size;
  if (index >= count) throw InputError("a fragment lies outside its message");
  const ByteView bytes = in.raw(std::min(fragment_size, size - index * fragment_size));

  std::unique_ptr<Assembly>& assembly = assemblies_[id % assemblies_.size()];
  if (assembly && static_cast<std::int16_t>(id - assembly->id) < 0) return;
  if (!assembly || assembly->id != id) {
    auto frame = std::make_unique_for_overwrite<std::byte[]>(size);
    assembly = std::make_unique<Assembly>(
        Assembly{id, true, count, std::vector<bool>(count), size, std::move(frame)});
  }
  if (assembly->size != size || assembly->arrived[index])
    throw InputError("a fragment does not agree with the others of its message");
  assembly->is_fresh = true;
  assembly->arrived[index] = true;
  std::memcpy(&assembly->frame[index * fragment_size], bytes.data(), bytes.size());
  if (--assembly->missing != 0) return;
  const std::unique_ptr<Assembly> whole = std::move(assembly);
  if (read_whole_frame({whole->frame.get(), size}, max_message, on_message) != size)
    throw InputError("a fragmented message has bytes after its end");
}

void UnreliableReceiver::trim() {
  for (std::unique_ptr<Assembly>& assembly : assemblies_) {
    if (assembly && !std::exchange(assembly->is_fresh, false)) assembly.reset();
  }
}

}  // namespace shardless::protocol
