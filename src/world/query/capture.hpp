#pragma once

#include "world/query/state_hash.hpp"
#include "world/tick/cluster_link.hpp"

#include <shardless/world/world.hpp>

namespace shardless {

/// Where a message is between two ticks. The last four are in the output of a layer that has yet to be
/// applied.
enum class MessageStage : std::uint8_t {
  in_flight,
  delayed,
  timeouts,
  calls,
  waiting,
  output_now,
  output_delayed,
  output_timeouts,
  output_changes,
};

/// A copy of a world between two ticks, with no trace of its layout that matters. It shares nothing with the
/// world but the plan, so another thread can work on it.
struct Capture {
  /// What belongs to one layer, or with the number 0 to the base layer.
  struct Share {
    /// For a layer, what it has spawned.
    std::vector<Rows> entities;
    std::map<MessageStage, MessageBuffers> messages;
    /// Only for a layer.
    std::vector<PartialTally> tallies;
    bool ends_run = false;
    FaultReport report;
  };

  explicit Capture(std::shared_ptr<const Plan> game_plan);

  /// Equals the world's `state_hash`. It costs about as much.
  std::string state_hash() const;

  std::shared_ptr<const Plan> plan;
  std::uint64_t seed = 0;
  std::uint64_t tick = 0;
  /// By the number of the layer.
  std::vector<Share> shares;
  /// One value each, by the index of their resource.
  std::map<std::size_t, Column> globals;
  /// By tally.
  std::vector<detail::Groups> totals;
  /// The hash of all but the base layer's entities.
  StateHash rest{};
};

/// What the parts above `world` may do with one, beyond its public interface.
struct WorldAccess {
  static World start(std::shared_ptr<const Plan> plan, const RunOptions& options,
                     const Placement& placement = {});
  /// Of what is in this process. Waits for layers that are running.
  static Capture capture(const World& world);
  /// In a cluster, each process may bring any part of the world, but the first has the globals and totals.
  static World restore(Capture capture, RunOptions options, const Placement& placement = {});

  /// Submits them for the next tick without a copy, after all its other inputs. They must outlast that tick.
  static void lend_inputs(World& world, std::span<const WorldInput> inputs);
  /// From now on a fault stops the world, whatever its options said.
  static void stop_on_faults(World& world);
  /// On the other workers of a cluster: does what the first one has ordered, to this process's share.
  static void execute(World& world, Order order, const Bytes& details);

  /// Only for `src/world`, which alone can include the type.
  static World::State& state(const World& world) { return *world.state_; }
};

}  // namespace shardless
