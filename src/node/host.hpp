#pragma once

#include "gateway/residence.hpp"
#include "node/station.hpp"

namespace shardless::node {

/// Serves the clients of a world that is in this process.
class Host {
 public:
  /// The world must not step once this has gone.
  Host(Station& station, LiveWorld& live)
      : station_(&station), live_(&live), residence_(station.catalogue(), live.world()) {
    residence_.add(station.gateway());
  }

  /// Runs one tick, with what clients have done, and sends them what has come of it.
  void step() {
    if (station_->gateway().is_spent()) {
      residence_.remove(station_->gateway().id());
      station_->renew("it has run out of frame numbers");
      residence_.add(station_->gateway());
    }
    station_->gateway().receive(system_clock().now(), connection::unix_now());
    residence_.before_tick(*live_, system_clock().now());
    live_->step();
    station_->send();
  }

 private:
  Station* station_;
  LiveWorld* live_;
  gateway::Residence residence_;
};

}  // namespace shardless::node
