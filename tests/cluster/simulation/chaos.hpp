#pragma once

#include "cluster/simulation/cluster.hpp"

namespace shardless::simulation {

/// Faults that the cluster is not meant to survive, which show that the checks can fail.
enum class Sabotage : std::uint8_t {
  none,
  no_fencing,
  other_rules,
  second_owner,
  second_owner_in_layer,
  second_owner_in_replay
};

struct ChaosReport {
  std::optional<std::string> problem{};
  std::uint64_t trace_hash = 0;
  /// How often each kind of thing happened.
  std::map<std::string, std::uint64_t> counts{};
};

/// Starts a cluster, injects random faults for a while, and then lets it finish. All follows from the seed.
ChaosReport run_chaos(std::uint64_t seed, bool prints_trace = false, Sabotage sabotage = Sabotage::none);

}  // namespace shardless::simulation
