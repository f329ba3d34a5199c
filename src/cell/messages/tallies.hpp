#pragma once

#include "base/maths/exact_sum.hpp"

#include <shardless/sim/tally.hpp>

#include <absl/container/flat_hash_map.h>

namespace shardless {

/// Part of what was added to one tally in one tick. Parts can be merged in any order.
class PartialTally {
 public:
  bool empty() const { return groups_.empty(); }
  std::size_t size() const { return groups_.size(); }

  void add(std::int64_t key, double value);
  /// Leaves `other` empty.
  void absorb(PartialTally& other);

  /// The parts' fingerprints add up to the same number however the whole is divided. It covers the counts.
  std::uint64_t fingerprint(std::string_view name) const;

  void encode(ByteWriter& out) const;
  void absorb(ByteReader& in);

  /// Keeps the groups with the lowest keys. The others count only in `all`.
  detail::Groups finish(std::size_t max_groups) const;

 private:
  struct Group {
    /// All but its sum.
    Total total;
    ExactSum sum;

    void add(const Group& other);
    Total finish() const;
  };

  absl::flat_hash_map<std::int64_t, Group> groups_;
};

}  // namespace shardless
