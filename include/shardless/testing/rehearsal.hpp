#pragma once

#include <shardless/client/client.hpp>
#include <shardless/gateway/serve.hpp>
#include <shardless/gateway/statistics.hpp>
#include <shardless/storage/live_world.hpp>

namespace shardless {

struct RehearsalOptions {
  RunOptions run{};
  KeepOptions keep{};
  NetworkConditions network{};
  /// Of the network.
  std::uint64_t seed = 1;
  std::size_t gateways = 1;
  /// Is given the log of the world and the gateways.
  std::function<void(std::string_view text)> log{};
};

/// How a client of a rehearsal differs from the usual one.
struct ClientSetup {
  /// It goes on to the next that runs, if that one does not.
  std::size_t gateway = 0;
  /// None: the server's.
  std::optional<Protocol> protocol{};
  /// Its tickets are the rehearsal's own.
  ClientOptions options{};
  /// For `Connected`.
  Bytes data{};
};

/// A world, its gateways and its clients on a simulated network and clock, for tests. All is stepped by the
/// caller's thread, through the same code that serves real players, and the same seeds give the same run.
class Rehearsal {
 public:
  struct Packet {
    UserId user;
    bool is_to_client;
    /// Of the whole datagram.
    std::size_t size;
  };

  /// The game must have been given to `serve`.
  explicit Rehearsal(const Game& game, const RehearsalOptions& options = {});
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
  ~Rehearsal();

  /// The client lasts as long as the rehearsal, which also updates it. It connects in the next few ticks.
  Client& connect(UserId user, const ClientSetup& setup = {});

  /// In each tick the clients send, the world steps, the gateways send, time passes, and the clients receive.
  void step(std::uint64_t ticks = 1);
  /// Returns whether `holds()` within so many ticks.
  bool step_until(const std::function<bool()>& holds, std::uint64_t most_ticks = 1000);
  /// The same time passes, but the world stands still.
  void idle(std::uint64_t ticks);

  const World& world() const;
  /// Step it only through the rehearsal.
  LiveWorld& live();

  void set_network(const NetworkConditions& conditions);
  /// It sees each packet as it is sent, and returns false to drop it.
  void set_filter(std::function<bool(const Packet& packet)> filter);

  /// Without a word to its clients.
  void kill_gateway(std::size_t index);
  void start_gateway(std::size_t index);
  /// The world forgets all after its durable tick and resumes from its file, as a cluster does after a death.
  /// The gateways live on. Which tick that is depends on the real time that has passed, unless
  /// `live().flush()` was called.
  void crash();

  GatewayStatistics statistics(std::size_t gateway = 0) const;
  /// What all gateways have taken of the thread's time, with the quantising that the world does for them.
  double gateway_seconds() const;

 private:
  friend struct RehearsalAccess;
  class Impl;

  std::unique_ptr<Impl> impl_;
};

}  // namespace shardless
