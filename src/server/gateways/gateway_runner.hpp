#pragma once

#include "inspector/api/client_list.hpp"
#include "inspector/monitoring/watchdog.hpp"
#include "server/endpoints/listeners.hpp"
#include "server/gateways/overload_controller.hpp"

namespace shardless::server {

/// A gateway on real sockets and in real time. It lowers its rates when it cannot keep up.
class GatewayRunner {
 public:
  /// How long its driver may sleep.
  static constexpr std::chrono::milliseconds longest_sleep{2};

  /// The gateway's end of its link to a world.
  class Feed {
   public:
    /// Applies all the ticks that have come, and returns how many.
    virtual std::size_t apply_ticks(gateway::Gateway& gateway) = 0;
    /// Passes on what the gateway has for the world, if that can take it.
    virtual void upload(gateway::Gateway& gateway) = 0;

   protected:
    ~Feed() = default;
  };

  GatewayRunner(const Game& game, const ListenOptions& options, HttpEndpoint& http_endpoint, int threads,
                gateway::Logger log, gateway::Logger warn);
  GatewayRunner(const GatewayRunner&) = delete;
  GatewayRunner& operator=(const GatewayRunner&) = delete;
  /// Tells its clients to come back later.
  ~GatewayRunner();

  const replication::ReplicationSchema& replication_schema() const { return replication_schema_; }
  const Listeners& listeners() const { return listeners_; }
  gateway::Gateway& gateway() { return *gateway_; }
  GatewayStatistics statistics() const;
  inspector::RequestQueue& request_queue() { return front_->gateway_request_queue(); }
  /// Replaces the gateway with one that has no past, and another id. Its clients connect again.
  void renew(const std::string& reason);

  /// Receives, and sends once for all ticks that have come. It also sends if none has for too long. Returns
  /// whether any has come.
  bool run_round(Feed& feed);

 private:
  void adjust_rates(Instant now, std::size_t ticks);
  void answer_questions();

  replication::ReplicationSchema replication_schema_;
  /// A token is refused if it is older than the gateway, so that comes first.
  protocol::UnixTime started_ = protocol::unix_now();
  Listeners listeners_;
  std::optional<gateway::Gateway> gateway_;
  Instant sent_at_;
  gateway::Logger warn_;
  OverloadController overload_{replication_schema_.plan.world.tick_hz, gateway::SendRound::max_slowdown,
                               system_clock().now()};
  /// Since the last send of a tick.
  Duration busy_{};
  Instant slowed_since_;
  std::uint64_t ticks_slowed_ = 0;
  std::uint64_t ticks_merged_ = 0;
  inspector::HttpHandler* front_;
  inspector::RequestQueue::OpenScope open_{request_queue(),
                                           inspector::stuck_after(replication_schema_.plan.world.tick_hz)};
  inspector::ClientList clients_;
  Instant granted_at_ = system_clock().now();
};

}  // namespace shardless::server
