#pragma once

#include "gateway/client_summary.hpp"
#include "gateway/encoding/encoder.hpp"
#include "protocol/reliability/link.hpp"

namespace shardless::gateway {

/// Counts what one client's bytes are spent on, while someone asks.
class BandwidthMeter {
 public:
  BandwidthMeter(const ReplicationSchema& schema, const EntityCache& entities, const protocol::Link& link,
                 Instant now);

  void renew(Instant now) { asked_ = now; }
  bool has_lapsed(Instant now) const { return now - asked_ > std::chrono::seconds{10}; }
  /// For an entity that has gone into a packet in this frame, in so many bits.
  void add(SlotIndex slot, const Encoder& encoder, std::uint32_t format, std::size_t bits);

  double seconds(Instant now) const { return in_seconds(now - began_); }
  /// They add up to all that the link has sent since the start.
  std::vector<ComponentBytes> bytes() const;

 private:
  struct LeafFormats {
    protocol::BitReader bits;
    protocol::WidthCode widths{};
  };

  /// Reads the leaf's format, and returns how many bits its value has taken.
  std::size_t bits_of_leaf(SlotIndex slot, std::size_t component, unsigned leaf, LeafFormats* formats);

  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  const protocol::Link* link_;
  protocol::LinkStatistics at_start_;
  Instant began_;
  Instant asked_;
  /// By wire component.
  std::vector<std::uint64_t> component_bits_;
  std::uint64_t entity_bits_ = 0;
  BitWriter run_header_;
  BitWriter scratch_;
};

}  // namespace shardless::gateway
