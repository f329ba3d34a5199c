#pragma once

#include "base/maths/exact_sum.hpp"

#include <shardless/sim/tally.hpp>

#include <absl/container/flat_hash_map.h>

namespace shardless {

/// Part of what was added to one tally in one tick. Parts can be merged in any order.
///
/// The first few keys, and those that come often, have a running total. The values of the others are only
/// listed, which takes an eighth of the memory, and are sorted by key at the end.
class PartialTally {
 public:
  struct Finished {
    detail::Groups groups;
    /// With those that were not kept.
    std::size_t keys;
  };

  bool empty() const { return groups_.empty() && entries_.empty() && absorbed_.empty(); }

  void add(std::int64_t key, double value);
  /// Leaves `other` empty.
  void absorb(PartialTally& other);

  /// The parts' fingerprints add up to the same number however the whole is divided. It covers the counts.
  std::uint64_t fingerprint(std::string_view name) const;

  void encode(ByteWriter& out) const;
  void absorb(ByteReader& in);

  /// Keeps the groups with the lowest keys. The others count only in `all`.
  Finished finish(std::size_t max_groups) const;

  /// Values that are listed and not yet part of a running total.
  std::size_t listed() const;

 private:
  struct Group {
    /// All but its sum.
    Total total;
    ExactSum sum;

    void add(double value);
    void add(const Group& other);
    Total finish() const;
  };
  struct Entry {
    std::int64_t key;
    double value;
  };
  class InKeyOrder;

  static constexpr std::size_t first_groups = 256;
  static constexpr std::size_t first_fold = std::size_t{1} << 14U;

  static void sort(std::vector<Entry>& entries);
  void add(std::int64_t key, const Group& group);
  void fold_frequent_keys();

  absl::flat_hash_map<std::int64_t, Group> groups_;
  std::vector<Entry> entries_;
  /// The lists of other parts. None is empty.
  std::vector<std::vector<Entry>> absorbed_;
  std::size_t fold_at_ = first_fold;
};

}  // namespace shardless
