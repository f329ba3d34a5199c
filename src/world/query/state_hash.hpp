#pragma once

#include "cell/layers/layer_run.hpp"

namespace shardless {

struct WorkerState;

/// A sum of hashes, which therefore does not depend on the order of its parts or on who adds them.
struct StateHash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  void add(std::uint64_t part) {
    low += mix(part);
    high += combine(golden_gamma, part);
  }
  StateHash& operator+=(const StateHash& other) {
    low += other.low;
    high += other.high;
    return *this;
  }

  std::string text() const;
  /// Throws `InputError` for what `text` did not make.
  static StateHash from_text(std::string_view text);
};

/// One hash for each row, of its id and of its components by name.
std::vector<std::uint64_t> hash_rows(const Schema& schema, const Rows& rows);

/// A piece of a world's state that belongs to no entity: a global, a tally's totals or a message.
struct NonEntityState {
  std::string_view name;
  /// The sender of a message, if that is an entity.
  EntityId sender;
  /// Null for a global or totals.
  const MessageRef* message;
  const ValueType* type;
  const void* value;
  /// The number of the layer that a message waits for.
  std::size_t layer = 0;
};

void visit_non_entity_state(const WorkerState& worker, FunctionRef<void(const NonEntityState&)> visit);
void visit_non_entity_state(const Plan& plan, const LayerOutput& output,
                            FunctionRef<void(const NonEntityState&)> visit);
std::uint64_t hash_of(const NonEntityState& state);

/// The worker's share. Worker 0 adds what all workers have in common.
StateHash hash_state(const WorkerState& worker);
StateHash hash_all_but_entities(const WorkerState& worker);
StateHash hash_pending(const Plan& layer, const LayerOutput& output);

}  // namespace shardless
