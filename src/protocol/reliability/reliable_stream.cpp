#include "protocol/reliability/reliable_stream.hpp"

#include <shardless/core/error.hpp>

namespace shardless::protocol {
namespace {

constexpr std::size_t offset_bytes = 3;
constexpr std::size_t max_segment_head = offset_bytes + 2;
/// Otherwise a peer could make each insertion slow with a window full of single bytes.
constexpr std::size_t max_stream_gaps = 1024;

}  // namespace

void ReliableSender::push(const MessageFrame& frame) {
  queue_.push(frame.head());
  queue_.push(frame.body());
}

std::size_t ReliableSender::waiting() const {
  std::size_t bytes = sendable_end() - unsent_;
  for (const Range& range : lost_.all()) bytes += range.end - range.begin;
  return bytes;
}

Range ReliableSender::write_segment(SpanWriter& out) {
  const std::uint64_t begin = lost_.all().empty() ? unsent_ : lost_.all().front().begin;
  const std::uint64_t limit = std::min(begin + out.room() - max_segment_head, sendable_end());
  // It takes in all the lost and new bytes that fit, with whatever lies between them.
  std::uint64_t end = limit;
  if (limit <= unsent_)
    end = std::min(limit, (std::ranges::lower_bound(lost_.all(), limit, {}, &Range::begin) - 1)->end);
  std::memcpy(out.skip(offset_bytes).data(), &begin, offset_bytes);
  out.count(end - begin);
  out.raw(queue_.bytes().subspan(begin - base_, end - begin));
  unsent_ = std::max(unsent_, end);
  lost_.remove_below(end);
  drop_needless_repeats();
  return {begin, end};
}

void ReliableSender::on_acknowledged(Range segment) {
  acknowledged_.add(segment);
  const std::uint64_t base = acknowledged_.first_gap_from(base_);
  queue_.pop(base - base_);
  base_ = base;
  acknowledged_.remove_below(base_);
  drop_needless_repeats();
}

void ReliableSender::on_lost(Range segment) {
  lost_.add(segment);
  drop_needless_repeats();
}

void ReliableSender::drop_needless_repeats() {
  lost_.remove_below(base_);
  while (!lost_.all().empty()) {
    const std::uint64_t first = lost_.all().front().begin;
    const std::uint64_t needed = acknowledged_.first_gap_from(first);
    if (needed == first) return;
    lost_.remove_below(needed);
  }
}

void ReliableSender::trim() {
  queue_.trim();
  acknowledged_.trim();
  lost_.trim();
}

bool ReliableReceiver::read_segment(ByteReader& in, std::size_t max_message, OnMessage on_message) {
  std::uint64_t low_bits = 0;
  std::memcpy(&low_bits, in.raw(offset_bytes).data(), offset_bytes);
  const std::int64_t offset = widen<8 * offset_bytes>(low_bits, missing_);
  const ByteView bytes = in.raw(in.length());
  const std::uint64_t end = static_cast<std::uint64_t>(offset) + bytes.size();
  if (offset < 0 || bytes.empty() || end > missing_ + stream_window)
    throw InputError("a reliable segment is empty or outside the window");
  if (end <= missing_) return true;
  const std::uint64_t begin = std::max<std::uint64_t>(offset, missing_);
  if (begin > missing_ && early_.all().size() >= max_stream_gaps) return false;

  queue_.grow_to(end - base_);
  SpanWriter{queue_.bytes().subspan(begin - base_)}.raw(bytes.last(end - begin));
  early_.add({begin, end});
  missing_ = early_.first_gap_from(missing_);
  early_.remove_below(missing_);
  while (const auto size = read_frame(queue_.bytes().first(missing_ - base_), max_message, on_message)) {
    queue_.pop(*size);
    base_ += *size;
  }
  return true;
}

void ReliableReceiver::trim() {
  queue_.trim();
  early_.trim();
}

}  // namespace shardless::protocol
