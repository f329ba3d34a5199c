#pragma once

#include "world/worker.hpp"

#include <shardless/world/world.hpp>

namespace shardless {

using Workers = std::span<const std::unique_ptr<Worker>>;

std::vector<CellInfo> describe_cells(Workers workers);

/// The world's port out: builds each tick's frame, as far as anyone has subscribed to it.
class Publisher {
 public:
  World::Subscription subscribe(const Plan& plan, const FrameOptions& options, World::Subscriber subscriber);
  void unsubscribe(World::Subscription subscription) { subscribers_.erase(subscription); }

  void publish(std::uint64_t tick, const TickStatistics& statistics, Workers workers);

 private:
  struct Entry {
    bool cells;
    ComponentSet changes;
    bool is_new;
    std::shared_ptr<const World::Subscriber> call;
  };

  std::map<World::Subscription, Entry> subscribers_;
  std::uint64_t subscriptions_made_ = 0;
};

}  // namespace shardless
