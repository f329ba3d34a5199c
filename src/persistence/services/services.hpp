#pragma once

#include "persistence/services/service_thread.hpp"
#include "world/query/world_query.hpp"

namespace shardless::persistence {

/// Gives a world's calls to the game's services, and turns what those send into inputs.
class Services {
 public:
  using Warn = std::function<void(std::string_view text)>;

  /// Takes all calls that the world has open. `warn` is called on the thread that calls this class.
  Services(World& world, const CallKeys& keys, Warn warn, double wait_seconds);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  /// Waits for each call under way until that has taken `wait_seconds`, and then leaves it running. All that
  /// the world has not been told of stay open in it.
  ~Services();

  /// Takes the calls that the last tick opened. Returns whether there were any.
  bool take_new_calls();
  /// Lets the services have the calls of the ticks up to this one.
  void release(std::uint64_t durable_tick);
  /// Submits what has been finished, for the next tick, and passes on the services' warnings.
  void submit_finished();
  /// Waits until each released call has been finished, or waits behind one that has failed.
  void wait();
  /// For a world that is not persistent: lets the services work for up to `wait_seconds` or until they
  /// fail, and warns of the calls that are left.
  void finish();
  /// No further call starts.
  void stop();

  /// By name.
  std::vector<ServiceGauge> gauges() const;

  struct RunningService {
    std::shared_ptr<ServiceThread> service;
    std::unique_ptr<Clock::Thread> thread{};
  };

 private:
  ServiceThread& service_of(ChannelIndex channel) const;
  bool take_calls(bool only_new);

  World* world_;
  Warn warn_;
  double wait_seconds_;
  std::map<std::string, RunningService> services_;
};

/// Waits at most so long for the calls that any `Services` of this process has left running. Returns whether
/// all have returned.
bool await_calls_left_running(Duration longest);

}  // namespace shardless::persistence
