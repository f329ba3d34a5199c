#pragma once

#include "inspect/client_list.hpp"
#include "inspect/watchdog.hpp"
#include "node/listeners.hpp"

namespace shardless::node {

/// A gateway on real sockets and in real time.
class Station {
 public:
  /// How long its driver may sleep.
  static constexpr std::chrono::milliseconds longest_sleep{2};

  Station(const Game& game, const ListenOptions& options, Portal& portal, int threads, gateway::Logger log);
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;
  /// Tells its clients to come back later.
  ~Station();

  const gateway::Catalogue& catalogue() const { return catalogue_; }
  const Listeners& listeners() const { return listeners_; }
  gateway::Gateway& gateway() { return *gateway_; }
  inspect::Desk& desk() { return front_->gateway_desk(); }
  /// Replaces the gateway with one that has no past, and another id. Its clients connect again.
  void renew(const std::string& reason);

  /// Receives. It also sends, if no tick has done so for too long.
  void tend();
  /// After a tick.
  void send();

 private:
  void answer_questions();

  gateway::Catalogue catalogue_;
  /// A token is refused if it is older than the gateway, so that comes first.
  connection::UnixTime started_ = connection::unix_now();
  Listeners listeners_;
  std::optional<gateway::Gateway> gateway_;
  Instant sent_at_;
  inspect::Front* front_;
  inspect::Desk::Hours hours_{desk(), inspect::stuck_after(catalogue_.plan.world.tick_hz)};
  inspect::ClientList clients_;
  Instant granted_at_ = system_clock().now();
};

}  // namespace shardless::node
