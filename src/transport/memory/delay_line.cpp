#include "transport/memory/delay_line.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::transport {

void PathConditions::check() const {
  for (const auto& [name, chance] :
       {std::pair{"loss", loss}, {"duplication", duplication}, {"reordering", reordering}}) {
    if (!(chance >= 0 && chance <= 1))
      throw InputError(fmt::format("{} is {}; it must be from 0 to 1", name, chance));
  }
  if (std::min({delay, jitter, reordering_delay}) < Duration{})
    throw InputError("delay, jitter and reordering_delay cannot be negative");
}

void DelayLine::push(const Address& peer, ByteView bytes, Instant now, const PathConditions& conditions,
                     Random& random) {
  if (random.chance(conditions.loss)) return;
  for (int copies = random.chance(conditions.duplication) ? 2 : 1; copies > 0; --copies) {
    Duration delay = conditions.delay;
    delay += Duration{random.between(-conditions.jitter.count(), conditions.jitter.count())};
    if (random.chance(conditions.reordering)) delay += conditions.reordering_delay;
    hold(peer, bytes, now + std::max(delay, Duration{}));
  }
}

void DelayLine::hold(const Address& peer, ByteView bytes, Instant due) {
  if (heap_.size() == max_held) {
    ++dropped_;
    return;
  }
  if (free_slots_.empty()) {
    free_slots_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const std::size_t slot = free_slots_.back();
  free_slots_.pop_back();
  slots_[slot].peer = peer;
  // With only two sizes, a slot does not grow again for each longer datagram.
  constexpr std::size_t small_datagram = 128;
  slots_[slot].bytes.reserve(bytes.size() <= small_datagram ? small_datagram : max_datagram);
  slots_[slot].bytes.assign(bytes.begin(), bytes.end());
  heap_.push_back({due, pushed_++, slot});
  std::push_heap(heap_.begin(), heap_.end(), std::greater{});
}

void DelayLine::release(const Delivery& delivery, Datagrams& out) {
  out.add(slots_[delivery.slot].peer, slots_[delivery.slot].bytes);
  free_slots_.push_back(delivery.slot);
}

void DelayLine::take_due(Instant now, Datagrams& out) {
  while (!heap_.empty() && heap_.front().due <= now) {
    release(heap_.front(), out);
    std::pop_heap(heap_.begin(), heap_.end(), std::greater{});
    heap_.pop_back();
  }
}

void DelayLine::take_all_of(const Address& peer, Datagrams& out) {
  const auto is_theirs = [&](const Delivery& delivery) { return slots_[delivery.slot].peer == peer; };
  // Sorted by time, it is still a heap.
  std::sort(heap_.rbegin(), heap_.rend(), std::greater{});
  for (const Delivery& delivery : heap_) {
    if (is_theirs(delivery)) release(delivery, out);
  }
  std::erase_if(heap_, is_theirs);
}

}  // namespace shardless::transport
