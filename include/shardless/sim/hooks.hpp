#pragma once

#include <shardless/sim/cell.hpp>
#include <vector>

namespace shardless {

enum class Leaving : std::uint8_t { handed_over, despawned };

/// The low-level way to write a game: each cell has one object of a class derived from this; see
/// `Game::hooks`. Beside overriding these, the class may have:
///
///     void tick(Cell& cell, ...);                    // then any parameters that a system can take
///     static Position centre(const Component&...);   // see Game::centre
///     static Reach box(const Component&...);         // see Game::box
class CellHooks {
 public:
  CellHooks() = default;
  CellHooks(const CellHooks&) = delete;
  CellHooks& operator=(const CellHooks&) = delete;
  virtual ~CellHooks() = default;

  /// Once ever, on the first cell, after its `init_cell` and before any other cell's.
  virtual void init_world(Cell& /*cell*/) {}

  // At the start of a tick, in this order.
  virtual void init_cell(Cell& /*cell*/) {}
  /// The ghost can no longer be read.
  virtual void ghost_left(Cell& /*cell*/, EntityId /*id*/) {}
  /// For each entity that is new here, whether it was spawned, handed over or restored.
  virtual void entity_arrived(Cell& /*cell*/, EntityId /*id*/) {}
  virtual void ghost_arrived(Cell& /*cell*/, EntityId /*id*/) {}
  /// The topics whose messages this cell gets as `Mail` in this tick.
  virtual std::vector<Topic> topics(const Cell& /*cell*/) { return {}; }

  // At the end of a tick.
  /// Once for each `entity_arrived`, while the entity can still be read.
  virtual void entity_leaving(const Cell& /*cell*/, EntityId /*id*/, Leaving /*why*/) {}
  /// After the last entity has left a cell that goes, or when the world is destroyed.
  virtual void deinit_cell(const Cell& /*cell*/) {}
};

}  // namespace shardless
