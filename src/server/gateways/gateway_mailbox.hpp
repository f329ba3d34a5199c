#pragma once

#include "base/system/clock.hpp"
#include "replication/gateway_messages.hpp"

#include <condition_variable>
#include <deque>

namespace shardless::server {

/// The two queues between a world's thread and its gateway's. The world never waits for room in them.
class GatewayMailbox {
 public:
  /// Only a world that stands still leaves so many. Further inputs wait in the gateway.
  static constexpr std::size_t max_uploads = 4096;

  struct Tick {
    replication::TickDelta delta;
    Instant began;
  };
  struct Uploads {
    replication::GatewayId gateway = 0;
    std::vector<replication::Upload> uploads{};
  };

  /// A gateway is given up once so many ticks wait, and the oldest has for `max_gateway_lag_seconds`. A world
  /// that is stepped flat out reaches only the first, and a process that was suspended only the second.
  explicit GatewayMailbox(std::size_t max_ticks) : max_ticks_(max_ticks) {}

  // From the world's thread.

  /// 0 while there is none, and once it has been given up.
  replication::GatewayId gateway() const;
  Uploads take_uploads();
  /// A tick for any other than the current gateway is dropped.
  void add_tick(replication::GatewayId gateway, Tick tick);
  /// Ends the gateway's current or next wait.
  void wake();

  // From the gateway's thread.

  /// Drops all that was from or for the gateway before.
  void open(replication::GatewayId gateway, replication::Upload first);
  bool has_room_for_upload() const;
  void add_upload(replication::Upload upload);
  std::deque<Tick> take_ticks();
  /// Returns early once there is a tick.
  void wait_until(Instant deadline);

 private:
  std::size_t max_ticks_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  replication::GatewayId gateway_ = 0;
  std::vector<replication::Upload> uploads_;
  std::deque<Tick> ticks_;
  bool is_woken_ = false;
};

}  // namespace shardless::server
