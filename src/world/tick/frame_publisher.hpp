#pragma once

#include "world/tick/worker_group.hpp"

#include <shardless/world/world.hpp>

namespace shardless {

std::vector<CellInfo> describe_cells(Workers workers);

/// Builds each tick's frame, as far as anyone has subscribed to it.
class FramePublisher {
 public:
  World::Subscription subscribe(const Plan& plan, const FrameOptions& options, World::Subscriber subscriber);
  void unsubscribe(World::Subscription subscription) { subscribers_.erase(subscription); }
  bool wants_inputs() const;

  /// `outline` has all that costs nothing. The changes are those of `workers`.
  void publish(Frame outline, Workers workers, FunctionRef<std::vector<CellInfo>()> describe_all_cells);

 private:
  struct Entry {
    bool cells;
    bool inputs;
    ComponentSet changes;
    bool is_new;
    std::shared_ptr<const World::Subscriber> call;
  };

  std::map<World::Subscription, Entry> subscribers_;
  std::uint64_t subscriptions_made_ = 0;
};

}  // namespace shardless
