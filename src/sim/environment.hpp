#pragma once

#include "ecs/executor.hpp"
#include "sim/failure.hpp"

namespace shardless {

/// What the cells of one worker share. Only `begin_tick` changes it.
class Environment {
 public:
  struct Settings {
    std::uint64_t seed;
    /// Whether a bad position sets its entity aside, rather than stopping the tick.
    bool survives_faults;
    Kernels kernels;
  };

  Environment(const Plan& game, const Executor& threads, const Settings& chosen);

  /// Computes the singletons. Every cell's copy would be the same, so the cells share one.
  void begin_tick(std::uint64_t tick);

  std::uint64_t tick() const { return tick_; }
  bool stops(const Failure& failure) const { return !settings.survives_faults || failure.exception; }
  void* resource(std::size_t index) const;

  const Plan& plan;
  const Executor& executor;
  const Settings settings;

 private:
  std::uint64_t tick_ = 0;
  std::vector<std::shared_ptr<void>> singletons_;
};

}  // namespace shardless
