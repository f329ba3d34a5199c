#pragma once

#include "sim/cell_data.hpp"

namespace shardless {

/// The seam for another store. A cell's tables stay the form in which entities are indexed, sent and saved;
/// a mirror holds them too, in the form that the game's hooks work on, and brings the two into step.
class Mirror {
 public:
  Mirror() = default;
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  virtual ~Mirror() = default;

  /// Copies the values that the hook wrote to the tables.
  virtual void end_hook(SystemRun& hook) = 0;
  /// Turns what this tick's hooks created, destroyed, added and removed into deferred changes.
  virtual void defer_changes() = 0;

  /// How often hooks have asked for it.
  virtual std::uint64_t openings() const = 0;

  /// Undoes all that hooks have done to it in this tick, since the tables are back at its start.
  virtual void forget_changes() = 0;
};

class detail::MirrorMaker {
 public:
  MirrorMaker() = default;
  MirrorMaker(const MirrorMaker&) = delete;
  MirrorMaker& operator=(const MirrorMaker&) = delete;
  virtual ~MirrorMaker() = default;

  virtual std::unique_ptr<Mirror> make(CellData& cell) const = 0;
};

}  // namespace shardless
