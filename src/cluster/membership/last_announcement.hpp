#pragma once

#include "base/system/clock.hpp"
#include "cluster/membership/control_messages.hpp"
#include "nats/broker.hpp"

namespace shardless::cluster {

/// Keeps a cluster's latest announcement, for a process that is not one of its workers.
class LastAnnouncement {
 public:
  struct Latest {
    /// Without its assignment.
    Announcement announcement;
    Instant heard_at;
  };

  /// `on_new_epoch` is called like a broker's handler.
  LastAnnouncement(
      nats::Broker& broker, const Clock& clock, const std::string& world,
      std::function<void()> on_new_epoch = [] {});

  std::optional<Latest> latest() const;

 private:
  mutable std::mutex mutex_;
  std::optional<Latest> latest_;
  std::unique_ptr<nats::Broker::Subscription> subscription_;
};

}  // namespace shardless::cluster
