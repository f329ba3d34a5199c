#pragma once

#include "replicate/part_layout.hpp"

namespace shardless::client {

using replicate::ByteView;
using replicate::PartMask;

/// The recent values of one part of one entity.
class History {
 public:
  /// Two rows, and how far a moment is from the one to the other.
  struct Between {
    const std::uint64_t* from;
    const std::uint64_t* to;
    double share;
  };

  bool empty() const { return ticks_.empty(); }
  std::uint64_t tick() const { return ticks_.empty() ? 0 : ticks_.back(); }
  /// One word for each leaf.
  std::span<const std::uint64_t> latest() const { return std::span{words_}.last(width()); }
  Between at(double tick) const;

  /// After a gap of more than two `pace`s, the entity is taken to have been at rest for most of it.
  void add(std::uint64_t tick, std::span<const std::uint64_t> words, std::uint64_t pace);
  void forget_before(double tick);

  /// Encoded, by leaf. Only the latest are kept.
  std::map<std::size_t, Bytes> blobs;

 private:
  std::size_t width() const { return ticks_.empty() ? 0 : words_.size() / ticks_.size(); }

  std::vector<std::uint64_t> ticks_;
  std::vector<std::uint64_t> words_;
};

/// A part of how many ticks in the past an entity is drawn. It moves to a new value gently, so that the
/// entity never jumps or goes backwards.
class Lag {
 public:
  /// In ticks for each tick.
  explicit Lag(double max_change) : max_change_(max_change) {}

  double at(double now) const {
    const double most = max_change_ * std::max(now - since_, 0.0);
    return from_ + std::clamp(target_ - from_, -most, most);
  }
  void aim(double target, double now) {
    from_ = target_ == 0 ? target : at(now);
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
struct Copy {
  EntityId id{};
  PartMask parts = 0;
  PartMask changed = 0;
  std::uint64_t tick = 0;
  std::uint64_t pace = 0;
  /// For its pace.
  Lag lag{0.5};
  /// By part.
  std::vector<History> histories{};
};

}  // namespace shardless::client
