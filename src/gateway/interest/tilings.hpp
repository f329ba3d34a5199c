#pragma once

#include "ecs/executor.hpp"
#include "gateway/interest/tiling.hpp"

#include <mutex>

namespace shardless::gateway {

/// All tilings that a gateway's clients need.
class Tilings {
 public:
  Tilings(const ReplicationSchema& schema, const EntityCache& entities)
      : schema_(&schema), entities_(&entities) {}

  /// Updates those that someone holds, and forgets those that nobody has asked for of late.
  void begin(const SendRound& round, const Executor& executor) {
    constexpr FrameNumber frames_kept = 64;
    round_ = round;
    std::erase_if(tilings_, [&](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->frame() + frames_kept < round.frame;
    });
    std::vector<Tiling*> held;
    for (const auto& [key, tiling] : tilings_) {
      if (tiling.use_count() > 1) held.push_back(tiling.get());
    }
    executor.for_each(held.size(), [&](std::size_t index) { held[index]->update(round); });
  }

  /// It is up to date in this round, and in later ones for as long as it is held. Threads may call it at the
  /// same time.
  std::shared_ptr<const Tiling> get(const TilingKey& key) {
    const std::scoped_lock lock{mutex_};
    std::shared_ptr<Tiling>& tiling = tilings_[key];
    if (!tiling) tiling = std::make_shared<Tiling>(*schema_, *entities_, key);
    tiling->update(round_);
    return tiling;
  }

 private:
  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  SendRound round_;
  std::mutex mutex_;
  std::map<TilingKey, std::shared_ptr<Tiling>> tilings_;
};

}  // namespace shardless::gateway
