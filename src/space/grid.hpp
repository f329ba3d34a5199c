#pragma once

#include "space/buckets.hpp"
#include "space/kernels.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless {

/// How one of the values that a grid carries for each entity becomes words.
struct ValueLayout {
  std::size_t size;
  std::uint32_t words;
  /// The words hold the value's address, and its owner keeps it alive and unchanged.
  bool by_address;
};

/// Entities that lie side by side in memory.
struct EntitySpan {
  Points points;
  /// One array for each `ValueLayout`; null where the value is absent.
  absl::InlinedVector<const void*, 4> values;
  /// Null if every box is the position plus and minus `reach`.
  const Reach* boxes;
  float reach;
  /// Lets the owner remove the span later.
  std::uint32_t tag;

  Reach box(std::uint32_t row) const { return boxes != nullptr ? boxes[row] : Reach::of(reach); }
};

/// Each level's reach is this many times that of the level below.
inline constexpr double level_ratio = 4;

/// The first level whose reach covers the box, where level 0 has `scale`'s.
std::uint32_t level_of(const Reach& box, const GridScale& scale);

/// A copy of some entities, sorted by (bucket, id) and held as columns of words.
class Grid {
 public:
  struct Contents {
    std::span<const EntitySpan> spans;
    std::span<const ValueLayout> values;
    ColumnLayout layout;
    /// The scale of level 0.
    const GridScale* base;
    bool tagged;
  };

  void build(const GridScale& scale, const Contents& contents);

  std::uint32_t size() const { return size_; }
  SlotRange slots(const Bucket& first, int count) const { return order_.slots(first, count); }

  SlotRun run(SlotRange slots) const {
    return {{words_.data() + slots.first, stride_}, slots.last - slots.first};
  }
  std::uint64_t id(std::uint32_t slot) const {
    return word(layout_.id(), slot) | (std::uint64_t{word(layout_.id() + 1, slot)} << 32U);
  }
  /// Only if built `tagged`.
  std::uint32_t tag(std::uint32_t slot) const { return word(layout_.count(), slot); }

 private:
  std::uint32_t word(std::size_t column, std::uint32_t slot) const {
    return words_.data()[(column * stride_) + slot];
  }

  BucketOrder order_;
  ColumnLayout layout_;
  Scratch<std::uint32_t> words_;
  std::size_t stride_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace shardless
