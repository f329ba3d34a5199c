#pragma once

#include "protocol/format/part_layout.hpp"

namespace shardless::client_side {

using protocol::PartMask;

inline constexpr PartMask position_part = 1;

/// The recent values of one part of one entity. It fills one cache line.
class alignas(64) ValueHistory {
 public:
  /// The words of two rows, and the ticks that lie between them. Beyond either end, both are the same row.
  struct Span {
    const std::uint64_t* from;
    const std::uint64_t* to;
    double from_tick;
    double to_tick;

    /// How far a moment is from the one to the other. It means nothing if they are the same.
    double share(double tick) const { return (tick - from_tick) / (to_tick - from_tick); }
  };

  bool empty() const { return count_ == 0; }
  std::uint64_t tick() const { return tick_; }
  /// One word for each leaf.
  std::span<const std::uint64_t> latest() const { return {row(count_ - 1U) + 1, stride_ - 1U}; }
  Span span_at(double tick) const;

  /// Returns the new row's words, which start as the former's. After a gap of more than two intervals, the
  /// entity is taken to have been at rest for most of it, and in any case until `rested_until`.
  std::span<std::uint64_t> add(std::uint64_t tick, std::size_t leaves, std::uint64_t interval,
                               std::uint64_t rested_until);
  void forget_before(double tick);
  /// Brings into the cache what those two and `span_at` will need.
  void prefetch() const;

  /// Encoded, by leaf. Only the latest are kept.
  const Bytes& blob(std::size_t place) const { return blobs_->at(place); }
  void set_blob(std::size_t place, Bytes bytes);

 private:
  /// From the oldest. A row is its tick and its words.
  std::size_t offset_of(std::size_t index) const { return ((first_ + index) & (capacity_ - 1U)) * stride_; }
  const std::uint64_t* row(std::size_t index) const { return ring_.data() + offset_of(index); }
  void append(std::uint64_t tick);

  std::vector<std::uint64_t> ring_;
  std::uint64_t tick_ = 0;
  std::uint32_t stride_ = 0;
  /// In rows; a power of two.
  std::uint32_t capacity_ = 0;
  std::uint32_t first_ = 0;
  std::uint32_t count_ = 0;
  std::unique_ptr<std::map<std::size_t, Bytes>> blobs_;
};

/// A part of how many ticks in the past an entity is drawn. It moves to a new value gently, so that the
/// entity never jumps or goes backwards.
class InterpolationDelay {
 public:
  /// In ticks for each tick.
  explicit InterpolationDelay(double max_change) : max_change_(max_change) {}

  double at(double now) const {
    if (from_ == target_) return target_;
    const double most = max_change_ * std::max(now - since_, 0.0);
    return from_ + std::clamp(target_ - from_, -most, most);
  }
  /// It grows at once as far as `unseen`, since nothing that is drawn changes between the two.
  void set_target(double target, double now, double unseen = 0) {
    from_ = target_ == 0 ? target : std::max(at(now), std::min(unseen, target));
    target_ = target;
    since_ = now;
  }

 private:
  double max_change_;
  double from_ = 0;
  double target_ = 0;
  double since_ = 0;
};

/// One entity of a replica.
struct ReplicaEntity {
  EntityId id{};
  PartMask parts = 0;
  PartMask changed = 0;
  /// The number of the last section that made an event of it.
  std::uint64_t event_section = 0;
  std::uint64_t tick = 0;
  std::uint64_t interval = 0;
  /// For its update interval.
  InterpolationDelay delay{0.5};
  /// By part.
  std::vector<ValueHistory> histories{};
  /// The client's, as of `tick`. Only the avatar can be behind the replica in this.
  EntityId space{};
  /// In the `EntityTable`.
  std::uint32_t row = 0;
};

}  // namespace shardless::client_side
