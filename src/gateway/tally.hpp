#pragma once

#include "connection/link.hpp"
#include "gateway/census.hpp"
#include "gateway/encoder.hpp"

namespace shardless::gateway {

/// Counts what one client's bytes are spent on, while someone asks.
class Tally {
 public:
  Tally(const Catalogue& catalogue, const Mirror& mirror, const connection::Link& link, Instant now);

  void renew(Instant now) { asked_ = now; }
  bool has_lapsed(Instant now) const { return now - asked_ > std::chrono::seconds{10}; }
  /// For an entity that has gone into a packet in this frame, under that run's heading.
  void add(SlotIndex slot, ByteView heading, std::size_t bits);

  double seconds(Instant now) const { return in_seconds(now - began_); }
  /// They add up to all that the link has sent since the start.
  std::vector<ComponentBytes> bytes() const;

 private:
  struct Forms {
    replicate::BitReader bits;
    replicate::WidthCode widths{};
  };

  /// Reads the leaf's form, and returns how many bits its value has taken.
  std::size_t bits_of_leaf(SlotIndex slot, std::size_t component, unsigned leaf, Forms* forms);

  const Catalogue* catalogue_;
  const Mirror* mirror_;
  const connection::Link* link_;
  connection::LinkStatistics at_start_;
  Instant began_;
  Instant asked_;
  /// By wire component.
  std::vector<std::uint64_t> component_bits_;
  std::uint64_t entity_bits_ = 0;
  BitWriter scratch_;
};

}  // namespace shardless::gateway
