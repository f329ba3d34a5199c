#pragma once

#include "cluster/membership/last_announcement.hpp"

namespace shardless::cluster {

/// Listens to a cluster without being part of it.
class Observer {
 public:
  struct View {
    /// The latest, if it has heard any.
    std::optional<Announcement> announcement{};
    /// By label, with when each was last heard.
    std::map<std::string, std::pair<Presence, Instant>> members{};
  };

  Observer(nats::Broker& broker, const Clock& clock, const std::string& world);

  View view() const;
  /// Asks the cluster to save the world and end. The message may be lost, so repeat it until the term is
  /// over.
  void request_stop() { broker_->publish(subjects_.stop, {}); }

 private:
  nats::Broker* broker_;
  Subjects subjects_;
  mutable std::mutex mutex_;
  decltype(View::members) members_;
  LastAnnouncement last_announcement_;
  std::unique_ptr<nats::Broker::Subscription> presences_;
};

}  // namespace shardless::cluster
