#pragma once

#include "gateway/interest/tile.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::gateway {

/// A `TileView`'s place among those of its client, and its number on the wire.
using ViewIndex = std::uint32_t;

/// What one section has said of one view, or of one entity that has left.
struct SentSeats {
  static constexpr ViewIndex departure = UINT32_MAX;
  /// Its view has gone since.
  static constexpr ViewIndex nothing = UINT32_MAX - 1;

  /// Those whose values were sent. For a departure, the slot.
  SeatMask sent = 0;
  /// Those of which it has said who has them.
  SeatMask stated = 0;
  ViewIndex view = nothing;
  /// If it was the last of a pass, the frame in which that began.
  FrameNumber completes = 0;
  /// The serial of the one before it of the same view.
  std::uint32_t previous = 0;
};

/// What one client has been sent, and has neither acknowledged nor lost yet.
class SentLog {
 public:
  explicit SentLog(std::pmr::memory_resource& memory) : entries_(&memory) {}

  /// Returns its serial.
  std::uint32_t add(const SentSeats& entry) {
    entries_.push_back(entry);
    return first_serial_ + static_cast<std::uint32_t>(entries_.size() - 1);
  }
  /// What was added since the last call has gone into this packet.
  void end_packet(std::uint64_t packet, FrameNumber frame) {
    packets_.push_back({packet, frame, static_cast<std::uint32_t>(entries_.size())});
  }
  /// Calls `visit(frame, entries)` if the packet is the oldest, and forgets it.
  void settle(std::uint64_t packet, const auto& visit) {
    if (packets_.empty() || packets_.front().packet != packet) return;
    const Packet oldest = packets_.front();
    packets_.erase(packets_.begin());
    visit(oldest.frame, std::span{entries_.data() + first_, oldest.end - first_});
    first_ = oldest.end;
    if (2 * std::size_t{first_} >= entries_.size()) compact();
  }
  /// Those of the oldest frame, which are the next to be settled.
  std::span<const SentSeats> oldest() const {
    std::uint32_t end = first_;
    for (const auto* packet = packets_.begin();
         packet != packets_.end() && packet->frame == packets_.front().frame; ++packet)
      end = packet->end;
    return {entries_.data() + first_, end - first_};
  }
  /// Its entries, and room for those of a frame.
  void prefetch() const {
    constexpr std::size_t most = 256;
    prefetch_memory(entries_.data() + first_,
                    std::min(entries_.size() - first_ + oldest().size(), most) * sizeof(SentSeats));
  }

  /// Returns the message's serial.
  std::uint64_t add_message(const SentSeats& entry) {
    messages_.emplace_back(++messages_sent_, entry);
    return messages_sent_;
  }
  std::size_t messages() const { return messages_.size(); }
  std::optional<SentSeats> take_message(std::uint64_t serial) {
    const auto found = std::ranges::find(messages_, serial, &Message::first);
    if (found == messages_.end()) return std::nullopt;
    const SentSeats entry = found->second;
    messages_.erase(found);
    return entry;
  }

  /// Calls `visit(entry)` for those of one view in packets, from the one with this serial back.
  void each_of(ViewIndex view, std::uint32_t serial, const auto& visit) {
    for (std::size_t end = entries_.size();;) {
      const std::uint32_t place = serial - first_serial_;
      if (place < first_ || place >= end || entries_[place].view != view) return;
      serial = entries_[place].previous;
      end = place;
      visit(entries_[place]);
    }
  }
  void each_message_of(ViewIndex view, const auto& visit) {
    for (auto& [serial, entry] : messages_) {
      if (entry.view == view) visit(entry);
    }
  }
  void each(const auto& visit) {
    for (SentSeats& entry : std::span{entries_}.subspan(first_)) visit(entry);
    for (auto& [serial, entry] : messages_) visit(entry);
  }

 private:
  struct Packet {
    std::uint64_t packet = 0;
    FrameNumber frame = 0;
    /// Into `entries_`.
    std::uint32_t end = 0;
  };
  using Message = std::pair<std::uint64_t, SentSeats>;

  void compact() {
    constexpr std::size_t small = 64;
    entries_.erase(entries_.begin(), entries_.begin() + first_);
    for (Packet& packet : packets_) packet.end -= first_;
    first_serial_ += std::exchange(first_, 0);
    if (entries_.capacity() > 8 * (entries_.size() + small)) entries_.shrink_to_fit();
  }

  /// That of `entries_[0]`. Serials wrap.
  std::uint32_t first_serial_ = 1;
  /// Those before it are settled.
  std::uint32_t first_ = 0;
  std::pmr::vector<SentSeats> entries_;
  absl::InlinedVector<Packet, 24> packets_;
  std::vector<Message> messages_;
  std::uint64_t messages_sent_ = 0;
};

}  // namespace shardless::gateway
