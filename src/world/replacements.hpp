#pragma once

#include "sim/outbox.hpp"
#include "sim/plan.hpp"

#include <absl/container/flat_hash_set.h>

namespace shardless {

struct WorkerState;

/// The values that have been replaced while the layer that writes them runs. Each waits at its entity's home,
/// so the world has it once, however often and wherever it was replaced.
class Replacements {
 public:
  /// In a first round. Those whose layer lands in this tick become letters in `landing`. That is null once
  /// the landing is over, since the next run reads the new values.
  void send(WorkerState& worker, Mailbag* landing);
  void receive(const WorkerState& worker);

  /// Calls `visit(layer, replacement)`.
  void each(const Plan& plan, FunctionRef<void(const Plan&, const Replacement&)> visit) const;

 private:
  /// The ids, by component.
  std::map<TypeIndex, absl::flat_hash_set<std::uint64_t>> entities_;
};

}  // namespace shardless
