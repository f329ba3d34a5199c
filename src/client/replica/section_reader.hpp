#pragma once

#include "client/replica/tile_tables.hpp"
#include "protocol/format/part_layout.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::client_side {

/// What one state section says. It is large, so that most need no heap.
struct StateSection {
  /// One leaf that is sent.
  struct Value {
    /// The word, or its lowest bits, or an index into `blobs`.
    std::uint64_t bits = 0;
    std::uint16_t place = 0;
    std::uint8_t part = 0;
    /// Of a delta, and else 0.
    std::uint8_t width = 0;
    /// 0 for a blob.
    std::uint8_t word_bits = 0;
  };
  /// One entity.
  struct Entry {
    protocol::Run run = protocol::Run::end;
    std::uint32_t handle = 0;
    std::uint64_t interval = 0;
    protocol::PartMask parts = 0;
    /// Only if it comes whole.
    EntityId id{};
    std::size_t value_count = 0;
  };

  absl::InlinedVector<Entry, 128> entries;
  /// Those of each entry in turn, by part.
  absl::InlinedVector<Value, 512> values;
  std::vector<Bytes> blobs;
};

/// Reads what follows the tick, if that is a space. Throws `InputError`.
std::optional<protocol::SpaceEntry> read_space(protocol::BitReader& in, std::uint64_t tick);

/// Reads state sections by one schema.
class SectionReader {
 public:
  /// The layout must outlive it.
  explicit SectionReader(const protocol::PartLayout& layout);

  /// From after the tick and the space. A packed run's entities become updates. Throws `InputError`.
  void read(protocol::BitReader& in, std::uint64_t tick, TileTables& tile_tables,
            StateSection& section) const;
  std::size_t leaves_of(unsigned part) const { return part_starts_[part + 1] - part_starts_[part]; }

 private:
  using LeafFormats = absl::InlinedVector<StateSection::Value, 32>;

  /// What the entities of a run have in common.
  struct RunHeader {
    unsigned handle_bits = 0;
    unsigned tile_bits = 0;
    StateSection::Entry entry{};
    LeafFormats formats{};
    /// The number of its last.
    std::optional<std::uint32_t> tile{};
  };

  void read_tile(RunHeader& run, protocol::BitReader& in, TileTables& tile_tables,
                 StateSection& section) const;
  /// Returns the seats whose values follow.
  std::uint64_t read_changes(const RunHeader& run, protocol::BitReader& in, TileTables& tile_tables,
                             const TileTables::Seats& seats, StateSection& section) const;
  /// The leaves that each entity of the run has, without their bits.
  void read_formats(const StateSection::Entry& header, protocol::BitReader& in, LeafFormats& formats) const;
  void read_entity(const StateSection::Entry& entry, const LeafFormats& formats, protocol::BitReader& in,
                   StateSection& section) const;

  const protocol::PartLayout* layout_;
  // These repeat what a delta needs of the layout, in a few cache lines.
  std::vector<std::uint32_t> part_starts_{0};
  // By leaf.
  std::vector<bool> has_deltas_;
  std::vector<std::uint8_t> word_bits_;
};

}  // namespace shardless::client_side
