#pragma once

#include "cell/messages/outbox.hpp"
#include "cell/plan/plan.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless {

struct WorkerState;

/// The values that have been replaced while the layer that writes them runs. Each waits at its entity's home,
/// so the world has it once, however often and wherever it was replaced.
class Replacements {
 public:
  /// In a first round. Those whose layer's output is due in this tick become messages in `changes`. That is
  /// null once the output has been applied, since the next run reads the new values.
  void send(WorkerState& worker, MessageBuffers* changes);
  void receive(const WorkerState& worker);

  /// Those that this home has for one layer, as the messages that they would become.
  MessageBuffers messages_for(const Plan& layer) const;

 private:
  /// By component and id: `Replacement::before`.
  std::map<TypeIndex, absl::flat_hash_map<std::uint64_t, std::optional<Bytes>>> values_;
};

}  // namespace shardless
