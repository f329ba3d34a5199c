#pragma once

#include "world/world_state.hpp"

#include <deque>

namespace shardless::storage {

/// Gives a world's calls to the game's services, and turns what those send into inputs.
class Services {
 public:
  /// Takes all calls that the world has open.
  explicit Services(World& world);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  /// Waits for the calls that are being handled. The others stay open in the world.
  ~Services();

  /// Takes the calls that the last tick opened. Returns whether there were any.
  bool take_new_calls();
  /// Lets the services have the calls of the ticks up to this one.
  void release(std::uint64_t durable_tick);
  /// Submits what has been finished, for the next tick. Returns what has gone wrong since the last time.
  std::vector<std::string> submit_finished();
  /// Waits until each released call has been finished, or waits behind one that has failed.
  void wait();

 private:
  struct Job {
    /// The tick that must be durable.
    std::uint64_t tick;
    Parcel call;
  };
  struct Service {
    std::string name;
    std::deque<Job> jobs{};
    bool failing = false;
    std::unique_ptr<Clock::Thread> thread{};
  };

  bool take_calls(bool only_new);
  void work(Service& service);
  std::vector<WorldInput> handle(const Service& service, const Parcel& parcel) const;

  World* world_;
  std::shared_ptr<const Plan> plan_;
  std::mutex mutex_;
  Condition changed_;
  std::map<std::string, Service> services_;
  std::uint64_t released_;
  /// The inputs of each finished call.
  std::deque<std::vector<WorldInput>> finished_;
  std::vector<std::string> problems_;
  bool stopping_ = false;
};

}  // namespace shardless::storage
