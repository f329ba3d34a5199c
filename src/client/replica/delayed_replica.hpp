#pragma once

#include "client/replica/replica.hpp"

#include <deque>

namespace shardless::client_side {

/// A second replica, which gets all that the first does some seconds later.
class DelayedReplica {
 public:
  DelayedReplica(Replica fresh, double seconds) : replica_(std::move(fresh)), delay_(from_seconds(seconds)) {}

  /// For a section that the first replica has taken.
  void add(ByteView section, EntityId avatar, double pace, Instant now) {
    waiting_.push_back({now, {section.begin(), section.end()}, avatar, pace});
  }

  void set_time(Instant now) {
    for (; !waiting_.empty() && waiting_.front().arrived + delay_ <= now; waiting_.pop_front()) {
      const StateSection& section = waiting_.front();
      replica_.set_time(section.arrived);
      replica_.set_pace(section.pace);
      replica_.apply(section.bytes, {}, section.avatar);
      avatar_ = section.avatar;
    }
    replica_.set_time(now - delay_);
  }

  PastWorld world() const { return {replica_.smooth_tick(), avatar_, replica_.entities(), replica_.space()}; }

 private:
  struct StateSection {
    Instant arrived;
    Bytes bytes;
    EntityId avatar;
    double pace;
  };

  Replica replica_;
  Duration delay_;
  EntityId avatar_;
  std::deque<StateSection> waiting_;
};

}  // namespace shardless::client_side
