#pragma once

#include "space/neighbours/chunks.hpp"

#include <atomic>
#include <memory>
#include <mutex>

namespace shardless {

/// One thing for each tier, built when a search first needs it. It is null for an empty tier.
template <class Built>
struct ByTier {
  std::unique_ptr<Built> active{};
  std::unique_ptr<Built> settled{};
  std::atomic<bool> is_ready = false;

  /// `fill(tier, built)` is called where one is missing and `is_needed(tier)`. It returns false if the tier
  /// has nothing to put into it.
  void build(std::mutex& mutex, const auto& is_needed, const auto& fill) {
    const std::scoped_lock lock{mutex};
    if (is_ready.load(std::memory_order_relaxed)) return;
    const auto build_missing = [&](Tier tier, std::unique_ptr<Built>& built) {
      if (built || !is_needed(tier)) return;
      // Only a finished one is kept, in case memory runs out.
      std::unique_ptr<Built> made = tier == Tier::active ? take_spare() : std::make_unique<Built>();
      if (fill(tier, *made)) built = std::move(made);
    };
    build_missing(Tier::active, active);
    build_missing(Tier::settled, settled);
    is_ready.store(true, std::memory_order_release);
  }

  void drop(Tier tier) {
    constexpr std::size_t most_spares = 8;
    is_ready.store(false, std::memory_order_relaxed);
    if (tier == Tier::active && active && spares().size() < most_spares)
      spares().push_back(std::move(active));
    (tier == Tier::active ? active : settled).reset();
  }

 private:
  /// What one cell has used goes to the thread's next cell, while its memory is still in the cache.
  static std::vector<std::unique_ptr<Built>>& spares() {
    thread_local std::vector<std::unique_ptr<Built>> kept;
    return kept;
  }

  static std::unique_ptr<Built> take_spare() {
    if (spares().empty()) return std::make_unique<Built>();
    std::unique_ptr<Built> spare = std::move(spares().back());
    spares().pop_back();
    return spare;
  }
};

}  // namespace shardless
