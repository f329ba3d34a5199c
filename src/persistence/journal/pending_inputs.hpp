#pragma once

#include "cell/plan/plan.hpp"
#include "persistence/storage/history.hpp"

/// The inspector's edits that a storage holds until the journal has their tick.
namespace shardless::persistence {

struct PendingInputs {
  /// Those whose tick has not run, in order.
  std::vector<WorldInput> waiting{};
  std::set<std::uint64_t> resumed_before{};
  /// Once this tick is durable, the storage can drop all its records. None if it has none.
  std::optional<std::uint64_t> needed_until{};
  /// What is wrong with those that cannot be read, if any.
  std::optional<std::string> damage{};
};

PendingInputs read_pending_inputs(Storage& storage, std::uint64_t after_tick);

/// Whether a build with this plan can take over an edit from the one that saved the snapshot. An edit holds a
/// field's bytes, which no migration converts.
bool keeps_its_meaning(const WorldInput& edit, const Manifest& saved, const Plan& plan);

}  // namespace shardless::persistence
