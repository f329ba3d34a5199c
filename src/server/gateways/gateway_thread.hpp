#pragma once

#include "persistence/pipeline/gateway_link.hpp"
#include "replication/world_endpoint.hpp"
#include "server/gateways/gateway_mailbox.hpp"
#include "server/gateways/gateway_runner.hpp"

#include <atomic>

namespace shardless::server {

/// A gateway beside a world in one process. It runs on threads of its own, which give way to the world's, so
/// that no tick waits for it. All calls are for the world's thread.
class GatewayThread final : public persistence::GatewayLink, private GatewayRunner::Feed {
 public:
  using Opener = std::function<std::unique_ptr<GatewayRunner>()>;

  /// Calls `open` on the new thread, and passes on what that throws. `warn` is told if the gateway hangs.
  GatewayThread(const Game& game, const Opener& open, inspector::Watchdog::Warn warn);
  /// Sends the ticks that wait, and tells the clients to come back later.
  ~GatewayThread() override;

  /// 0 between a gateway that was given up and the next.
  replication::GatewayId id() const { return mailbox_.gateway(); }
  /// Waits until the gateway has sent all ticks so far.
  GatewayStatistics statistics();
  /// Throws what has ended the thread, if anything has.
  void raise_failure() const;

  void attach(const World& world) override { endpoint_.emplace(schema_, world); }
  std::vector<persistence::GatewayRecord> take_inputs(const World& world,
                                                      std::uint64_t durable_tick) override;
  void publish(const World& world, const persistence::TickRecord& record) override;

 private:
  // On the gateway's thread.

  void work(const Opener& open, inspector::Watchdog::Warn warn);
  void serve(GatewayRunner& runner);
  void renew_if_needed(GatewayRunner& runner);
  Instant next_round_at() const;
  std::size_t apply_ticks(gateway::Gateway& gateway) override;
  void upload(gateway::Gateway& gateway) override;

  replication::ReplicationSchema schema_;
  GatewayMailbox mailbox_{schema_.ticks_in(replication::max_gateway_lag_seconds)};

  // The world's.

  std::optional<replication::WorldEndpoint> endpoint_;
  /// The gateway that the endpoint knows, or 0.
  replication::GatewayId served_ = 0;
  Instant tick_began_at_;

  /// The gateway's: when the last tick that it has applied began.
  Instant applied_at_;

  mutable std::mutex mutex_;
  std::condition_variable answered_;
  bool is_open_ = false;
  std::exception_ptr failure_;
  GatewayStatistics statistics_;
  std::atomic<bool> wants_statistics_ = false;
  std::atomic<bool> is_stopping_ = false;
  /// Last, so that it ends before what it works on goes.
  std::jthread thread_;
};

}  // namespace shardless::server
