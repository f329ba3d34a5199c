#pragma once

#include "space/domain.hpp"
#include "space/neighbours/kernels.hpp"
#include "space/space_runs.hpp"

#include <shardless/core/entity_id.hpp>

namespace shardless {

using ChunkId = std::uint32_t;
inline constexpr std::uint32_t max_chunk_size = 1U << detail::entry_row_bits;

/// Entities that lie side by side in memory, as they were at the start of the tick. Their owner keeps the
/// arrays alive and unchanged while searches run.
struct EntityChunk {
  const Position* positions = nullptr;
  const EntityId* ids = nullptr;
  const InSpace* spaces = nullptr;
  /// Null if every box is the position plus and minus `reach`.
  const Reach* boxes = nullptr;
  float reach = 0;
  std::uint32_t count = 0;
  /// Whether they can be far from all searchers.
  bool are_ghosts = false;

  Reach box(std::uint32_t row) const { return boxes != nullptr ? boxes[row] : Reach::of(reach); }
};

/// Which grids a chunk is in. Entities that keep moving are active and the rest settled, so that building the
/// grids costs what has moved. A search merges the two, so the tier never shows in a result.
enum class Tier : std::uint8_t { active, settled };

/// The chunks of one neighbour index, and the tier of each.
class Chunks {
 public:
  /// Each chunk has this many arrays of components.
  explicit Chunks(std::size_t value_count) : arrays_in_chunk_(value_count + 1) {}

  ChunkId add();
  /// Says where the chunk is now. A value's array is null if the entities lack it.
  void set(ChunkId id, const EntityChunk& chunk, std::span<const void* const> values);
  /// Its entities, or their positions, spaces or boxes, are not what they were.
  void mark_moved(ChunkId id);
  void remove(ChunkId id);

  struct Changes {
    bool active = false;
    bool settled = false;
  };
  /// Moves chunks between the tiers, and returns the tiers whose grids are out of date.
  Changes assign_tiers();

  const EntityChunk& operator[](ChunkId id) const { return chunks_[id]; }
  std::size_t id_count() const { return chunks_.size(); }
  /// For each chunk: the ids, then each value.
  const void* const* arrays() const { return arrays_.data(); }
  EntityId id(Entry entry) const { return chunks_[detail::chunk_of(entry)].ids[detail::row_of(entry)]; }
  const Position& position(Entry entry) const {
    return chunks_[detail::chunk_of(entry)].positions[detail::row_of(entry)];
  }

  bool is_settled(ChunkId id) const { return states_[id] == State::settled; }
  /// Whether the settled grids can hold entries of chunks that are no longer settled.
  bool has_stale_entries() const { return settled_rows_ != rows_when_settled_; }
  std::size_t rows(Tier tier) const { return tier == Tier::active ? active_rows_ : settled_rows_; }
  std::vector<ChunkId> in_tier(Tier tier) const;

 private:
  enum class State : std::uint8_t { unused, moved, quiet, settled };

  void leave_settled(ChunkId id);
  std::size_t active_rows_in(State state) const;

  std::size_t arrays_in_chunk_;
  std::vector<EntityChunk> chunks_;
  std::vector<State> states_;
  std::vector<const void*> arrays_;
  /// The moved and quiet chunks, and those removed since `assign_tiers`.
  std::vector<ChunkId> active_;
  std::vector<ChunkId> unused_;
  bool has_changed_ = false;

  std::size_t active_rows_ = 0;
  std::size_t settled_rows_ = 0;
  std::size_t rows_when_settled_ = 0;
  /// Quiet rows that were indexed again since chunks last settled.
  std::size_t wasted_rows_ = 0;
};

}  // namespace shardless
