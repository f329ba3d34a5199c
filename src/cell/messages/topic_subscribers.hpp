#pragma once

#include "ecs/store.hpp"

namespace shardless {

/// The key of a topic or user, and an entity that gets what is sent there.
struct TopicSubscriber {
  std::uint64_t key;
  EntityId entity;

  friend auto operator<=>(const TopicSubscriber&, const TopicSubscriber&) = default;
};

/// Appends what the rows' `Subscriptions` and `Avatar` say.
void list_subscribers(const Rows& rows, std::vector<TopicSubscriber>& out);

/// Which of a cell's entities subscribe to what.
class TopicSubscribers {
 public:
  /// Lists again those tables that have changed.
  void refresh(Store& store);

  /// Changes whenever the keys may have.
  std::uint64_t version() const { return version_; }

  void each_key(FunctionRef<void(std::uint64_t key)> visit) const;
  void each_of(std::uint64_t key, FunctionRef<void(EntityId entity)> visit) const;

 private:
  /// Each in order.
  std::vector<std::vector<TopicSubscriber>> by_table_;
  Stamp refreshed_ = 0;
  std::uint64_t version_ = 0;
};

}  // namespace shardless
