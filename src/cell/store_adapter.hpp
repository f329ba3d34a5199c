#pragma once

#include "cell/cell_data.hpp"

namespace shardless {

/// The seam for another store. A cell's tables stay the form in which entities are indexed, sent and saved;
/// a store adapter holds them too, in the form that the game's hooks work on, and brings the two into step.
class StoreAdapter {
 public:
  StoreAdapter() = default;
  StoreAdapter(const StoreAdapter&) = delete;
  StoreAdapter& operator=(const StoreAdapter&) = delete;
  virtual ~StoreAdapter() = default;

  /// Copies the values that the hook wrote to the tables.
  virtual void end_hook(SystemRun& hook) = 0;
  /// Turns what this tick's hooks created, destroyed, added and removed into deferred changes.
  virtual void defer_changes() = 0;

  /// How often hooks have asked for it.
  virtual std::uint64_t openings() const = 0;

  /// Undoes all that hooks have done to it in this tick, since the tables are back at its start.
  virtual void forget_changes() = 0;
};

class detail::StoreAdapterFactory {
 public:
  StoreAdapterFactory() = default;
  StoreAdapterFactory(const StoreAdapterFactory&) = delete;
  StoreAdapterFactory& operator=(const StoreAdapterFactory&) = delete;
  virtual ~StoreAdapterFactory() = default;

  virtual std::unique_ptr<StoreAdapter> make(CellData& cell) const = 0;
};

}  // namespace shardless
