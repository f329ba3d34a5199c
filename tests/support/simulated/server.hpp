#pragma once

#include "support/simulated/nats.hpp"
#include "support/simulated/streams.hpp"

namespace shardless::simulation {

/// What the brokers of a `SimulatedNats` share: the network with its faults, the subscriptions and the
/// streams.
class SimulatedServer : public std::enable_shared_from_this<SimulatedServer> {
 public:
  /// Between one process and the server.
  struct Connection {
    SimulatedProcess* process = nullptr;
    bool cut = false;
    bool deaf = false;
    bool lacks_streams = false;
    bool stranded = false;
    /// When the last message arrives, in each direction.
    Instant inward{};
    Instant outward{};
  };

  struct Listener {
    Connection* connection;
    std::string subject;
    nats::Broker::Handler handler;
    std::size_t pending_messages = 0;
    std::size_t pending_bytes = 0;
  };

  SimulatedServer(SimulatedClock& clock, std::uint64_t seed, const NatsFaults& faults,
                  std::size_t max_payload)
      : clock_(&clock),
        random_(combine(seed, content_hash("nats"))),
        faults_(faults),
        max_payload_(max_payload) {}

  Connection& connection_of(const SimulatedProcess& process) { return connections_[&process]; }
  std::size_t max_payload() const { return max_payload_; }
  void set_faults(const NatsFaults& faults) { faults_ = faults; }
  void set_running(bool running) { running_ = running; }
  void watch(SimulatedNats::Watcher watcher) { watchers_.push_back(std::move(watcher)); }

  /// It listens for as long as it lives.
  void listen(const std::shared_ptr<Listener>& listener);
  void publish(Connection& connection, const std::string& subject, std::span<const std::byte> message);

  /// Waits while `request` goes to the server and runs there. It may run after the call has thrown.
  void call(Connection& connection, std::function<void()> request);
  /// These two are for requests.
  SimulatedStreams& streams() { return streams_; }
  std::optional<std::uint64_t> append(const std::string& subject, const std::shared_ptr<const Bytes>& message,
                                      std::uint64_t after);

 private:
  using Listeners = std::multimap<std::string, std::weak_ptr<Listener>>;

  bool reaches(const Connection& connection) const { return running_ && !connection.cut; }
  bool hears(const Connection& connection) const { return reaches(connection) && !connection.deaf; }
  std::optional<std::uint64_t> store(const std::string& subject, const std::shared_ptr<const Bytes>& message,
                                     std::uint64_t after);
  Duration up_to(Duration most);
  Duration latency();
  Instant arrival_after(Instant& previous);
  void route(const std::string& subject, const std::shared_ptr<const Bytes>& message, bool stranded);
  void forward(const std::shared_ptr<Listener>& listener, const std::shared_ptr<const Bytes>& message);
  void hand_over(const std::shared_ptr<Listener>& listener, const std::shared_ptr<const Bytes>& message);

  SimulatedClock* clock_;
  Random random_;
  NatsFaults faults_;
  std::size_t max_payload_;
  bool running_ = true;
  /// For all streams, of which a world has only one whose appends name the last sequence.
  bool is_committing_ = false;
  std::map<const SimulatedProcess*, Connection> connections_;
  Listeners literal_listeners_;
  Listeners wildcard_listeners_;
  SimulatedStreams streams_;
  std::vector<SimulatedNats::Watcher> watchers_;
};

}  // namespace shardless::simulation
