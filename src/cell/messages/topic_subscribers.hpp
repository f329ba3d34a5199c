#pragma once

#include "base/hash_buckets.hpp"
#include "ecs/store.hpp"

namespace shardless {

/// The key of a topic or user, and an entity that gets what is sent there.
struct TopicSubscriber {
  std::uint64_t key;
  EntityId entity;

  friend auto operator<=>(const TopicSubscriber&, const TopicSubscriber&) = default;
};

/// Appends what `Subscriptions` and `Avatar` say in rows [first, last).
void list_subscribers(const Rows& rows, std::uint32_t first, std::uint32_t last,
                      std::vector<TopicSubscriber>& out);

/// Which of a cell's entities subscribe to what.
class TopicSubscribers {
 public:
  /// Reads again those chunks that have changed.
  void refresh(Store& store);

  /// Changes whenever the keys may have.
  std::uint64_t version() const { return version_; }
  /// The keys whose subscribers have changed since the last call. None if any may have.
  std::optional<std::vector<std::uint64_t>> take_changed_keys();

  void each_key(FunctionRef<void(std::uint64_t key)> visit) const;
  std::span<const TopicSubscriber> of(std::uint64_t key) const;
  /// Those, and perhaps a few others. It reads none of them, so it serves to prefetch.
  std::span<const TopicSubscriber> candidates_for(std::uint64_t key) const {
    return buckets_.candidates(std::span{sorted_}, key);
  }

 private:
  using List = std::vector<TopicSubscriber>;

  struct TableLists {
    /// Each in the order of its rows.
    std::vector<List> by_chunk;
    /// The last refresh that found the table.
    Stamp seen = 0;
  };

  void apply(List& lost, List& gained);

  std::vector<TableLists> by_table_;
  List sorted_;
  HashBuckets buckets_;
  /// Given up when it would be much longer than `sorted_`.
  std::optional<std::vector<std::uint64_t>> changed_keys_;
  Stamp refreshed_ = 0;
  std::uint64_t version_ = 0;
};

}  // namespace shardless
