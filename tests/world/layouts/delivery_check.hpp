#pragma once

#include <mutex>

#include "random_game.hpp"

namespace shardless::random_game {

/// Sends probes to destinations of every kind, and checks who gets them by trying every entity.
class DeliveryCheck {
 public:
  /// The check must outlive the worlds of `game`.
  DeliveryCheck(Game& game, const Recipe& recipe);

  /// Runs one tick. Returns the first mistake, or an empty string.
  std::string step(World& world);

  std::size_t deliveries_checked() const { return deliveries_checked_; }

 private:
  /// By the probe's number.
  using Sent = std::map<std::uint64_t, Destination>;

  const Recipe* recipe_;
  std::mutex mutex_;
  std::set<std::string> base_systems_;
  Sent sent_;
  std::map<std::uint64_t, EntityId> senders_;
  std::map<std::uint64_t, std::multiset<EntityId>> heard_;
  std::multiset<std::uint64_t> unclaimed_;
  std::multiset<std::uint64_t> due_unclaimed_;
  std::size_t deliveries_checked_ = 0;
};

}  // namespace shardless::random_game
