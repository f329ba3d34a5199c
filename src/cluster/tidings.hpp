#pragma once

#include "cluster/protocol.hpp"
#include "core/clock.hpp"
#include "net/broker.hpp"

namespace shardless::cluster {

/// Keeps a cluster's latest announcement, for a process that has no seat in it.
class Tidings {
 public:
  struct Latest {
    /// Without its seating.
    Announcement announcement;
    Instant heard_at;
  };

  /// `on_new_epoch` is called like a broker's handler.
  Tidings(
      net::Broker& broker, const Clock& clock, const std::string& world,
      std::function<void()> on_new_epoch = [] {});

  std::optional<Latest> latest() const;

 private:
  mutable std::mutex mutex_;
  std::optional<Latest> latest_;
  std::unique_ptr<net::Broker::Subscription> subscription_;
};

}  // namespace shardless::cluster
