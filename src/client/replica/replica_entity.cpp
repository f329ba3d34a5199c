#include "client/replica/replica_entity.hpp"

#include "base/system/prefetch.hpp"

#include <cmath>
#include <numeric>

namespace shardless::client_side {

ValueHistory::Span ValueHistory::span_at(double tick) const {
  const auto tick_of = [&](std::size_t index) { return static_cast<double>(*row(index)); };
  if (tick >= static_cast<double>(tick_))
    return {latest().data(), latest().data(), static_cast<double>(tick_), HUGE_VAL};
  // Rows are forgotten only when another comes, so an entity at rest can have many from before the moment.
  std::size_t later = 0;
  for (std::size_t last = count_ - 1U; later < last;) {
    const std::size_t middle = std::midpoint(later, last);
    tick_of(middle) <= tick ? later = middle + 1 : last = middle;
  }
  if (later == 0) return {row(0) + 1, row(0) + 1, -HUGE_VAL, tick_of(0)};
  return {row(later - 1) + 1, row(later) + 1, tick_of(later - 1), tick_of(later)};
}

void ValueHistory::append(std::uint64_t tick) {
  if (count_ == capacity_) {
    std::rotate(ring_.begin(), ring_.begin() + (std::ptrdiff_t{first_} * stride_), ring_.end());
    first_ = 0;
    capacity_ = std::max(2 * capacity_, 1U);
    ring_.resize(std::size_t{capacity_} * stride_);
  }
  std::uint64_t* const added = ring_.data() + offset_of(count_);
  if (count_ != 0) std::copy_n(row(count_ - 1U), stride_, added);
  *added = tick_ = tick;
  ++count_;
}

std::span<std::uint64_t> ValueHistory::add(std::uint64_t tick, std::size_t leaves, std::uint64_t interval,
                                           std::uint64_t rested_until) {
  stride_ = static_cast<std::uint32_t>(leaves + 1);
  if (tick - tick_ > (2 * interval) + 1) rested_until = std::max(rested_until, tick - interval);
  if (!empty() && rested_until > tick_ && rested_until < tick) append(rested_until);
  append(tick);
  return {ring_.data() + offset_of(count_ - 1U) + 1, leaves};
}

void ValueHistory::forget_before(double tick) {
  // The delay bounds them, but for a server that states an absurd interval.
  constexpr std::size_t max_rows = std::size_t{1} << 20U;
  for (; count_ > max_rows || (count_ > 1 && static_cast<double>(*row(1)) <= tick); --count_)
    first_ = (first_ + 1U) & (capacity_ - 1U);
}

void ValueHistory::prefetch() const {
  if (empty()) return;
  for (const std::size_t index : {0U, 1U, 2U, count_ - 1U, count_ + 0U, count_ + 1U})
    prefetch_memory(row(index));
}

void ValueHistory::set_blob(std::size_t place, Bytes bytes) {
  if (!blobs_) blobs_ = std::make_unique<std::map<std::size_t, Bytes>>();
  (*blobs_)[place] = std::move(bytes);
}

}  // namespace shardless::client_side
