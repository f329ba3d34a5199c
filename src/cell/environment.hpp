#pragma once

#include "cell/faults/failure.hpp"
#include "cell/globals.hpp"
#include "cell/keys.hpp"
#include "cell/messages/message_buffer.hpp"
#include "ecs/executor.hpp"
#include "space/neighbours/kernels.hpp"

#include <shardless/sim/trace.hpp>

namespace shardless {

/// What the cells of one worker share. Only the background worker changes it while they run.
class Environment {
 public:
  struct Settings {
    std::uint64_t seed;
    /// Whether a fault costs only its entity or message, rather than stopping the tick.
    bool survives_faults;
    Kernels kernels;
    Tracer* tracer = nullptr;
    int worker = 0;
  };

  Environment(const Plan& game, const Executor& threads, const Settings& chosen);

  /// Computes the singletons. Every cell's copy would be the same, so the cells share one.
  void begin_tick(std::uint64_t tick);

  std::uint64_t tick() const { return tick_; }
  /// The tick at whose end the messages that are sent now set out, which is later in a slow layer.
  std::uint64_t sending_tick() const { return tick_ + plan.layer.options.every - 1; }
  bool stops(const Failure& failure) const { return !settings.survives_faults || failure.is_fatal; }

  SystemKeys keys_of(const SystemPlan& system) const;
  /// Cells get a global as it was published; the start and the background worker get the one they write.
  void* resource(std::size_t index, SystemPlan::Stage stage) const;

  const Plan& plan;
  const Executor& executor;
  Settings settings;
  /// Shared systems go by it in place of the seed, so that a client which is told it learns no more.
  std::uint64_t shared_seed;
  /// How many delayed messages and time-outs the whole world held at the start of the tick.
  std::uint64_t timers = 0;
  Globals globals;
  /// By tally, for the last tick. Only the worker that has the background worker gets them.
  std::vector<detail::Groups> totals;
  /// What cells may subscribe to in this tick, by topic.
  absl::flat_hash_map<std::uint64_t, std::vector<std::pair<ChannelIndex, MessageRef>>> cell_topics;

 private:
  SystemKeys derive_keys(const SystemPlan& system) const;

  std::uint64_t tick_ = 0;
  /// By `SystemPlan::index`, for those that run in every cell.
  std::vector<SystemKeys> keys_;
  std::vector<std::shared_ptr<void>> singletons_;
};

}  // namespace shardless
