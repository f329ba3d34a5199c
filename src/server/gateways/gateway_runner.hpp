#pragma once

#include "gateway/local_gateway_link.hpp"
#include "inspector/api/client_list.hpp"
#include "inspector/monitoring/watchdog.hpp"
#include "server/endpoints/listeners.hpp"

namespace shardless::server {

/// A gateway on real sockets and in real time.
class GatewayRunner {
 public:
  /// How long its driver may sleep.
  static constexpr std::chrono::milliseconds longest_sleep{2};

  GatewayRunner(const Game& game, const ListenOptions& options, HttpEndpoint& http_endpoint, int threads,
                gateway::Logger log);
  GatewayRunner(const GatewayRunner&) = delete;
  GatewayRunner& operator=(const GatewayRunner&) = delete;
  /// Tells its clients to come back later.
  ~GatewayRunner();

  const replication::ReplicationSchema& replication_schema() const { return replication_schema_; }
  const Listeners& listeners() const { return listeners_; }
  gateway::Gateway& gateway() { return *gateway_; }
  inspector::RequestQueue& request_queue() { return front_->gateway_request_queue(); }
  /// Replaces the gateway with one that has no past, and another id. Its clients connect again.
  void renew(const std::string& reason);

  /// Receives. It also sends, if no tick has done so for too long.
  void poll();
  /// Receives, steps a world in this process, and sends. The world was opened with the link.
  void tick(LiveWorld& live, gateway::LocalGatewayLink& link);
  /// After a tick.
  void send();

 private:
  void answer_questions();

  replication::ReplicationSchema replication_schema_;
  /// A token is refused if it is older than the gateway, so that comes first.
  protocol::UnixTime started_ = protocol::unix_now();
  Listeners listeners_;
  std::optional<gateway::Gateway> gateway_;
  Instant sent_at_;
  inspector::HttpHandler* front_;
  inspector::RequestQueue::OpenScope open_{request_queue(),
                                           inspector::stuck_after(replication_schema_.plan.world.tick_hz)};
  inspector::ClientList clients_;
  Instant granted_at_ = system_clock().now();
};

}  // namespace shardless::server
