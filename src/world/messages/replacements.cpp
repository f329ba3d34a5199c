#include "world/messages/replacements.hpp"

#include "cell/layers/layer_changes.hpp"
#include "world/tick/worker_state.hpp"

#include <shardless/core/error.hpp>

namespace shardless {
namespace {

const Plan& layer_that_writes(const Plan& plan, TypeIndex component) {
  const auto writes = [&](const auto& layer) { return layer->ownership.writes.has(component); };
  const auto layer = std::ranges::find_if(plan.layers, writes);
  if (layer == plan.layers.end()) throw InputError("damaged data: no layer writes a replaced component");
  return **layer;
}

}  // namespace

void Replacements::send(WorkerState& worker, MessageBuffers* changes) {
  const Plan& plan = worker.environment.plan;
  const auto is_due = [&](TypeIndex component) {
    return layer_that_writes(plan, component).is_due_after(worker.environment.tick());
  };
  std::uint32_t ordinal = 0;
  for (const Replacement& replacement : std::exchange(worker.messaging.outbox.replacements, {})) {
    if (!is_due(replacement.component)) {
      encode(worker.round.batch_for(worker.layout.owner(replacement.entity), RecordKind::replacements),
             replacement);
    } else if (changes != nullptr) {
      queue_replacement(plan, replacement, ++ordinal, *changes);
    }
  }
  if (changes == nullptr) return;
  for (auto& [component, entities] : values_) {
    if (!is_due(component)) continue;
    for (const auto& [id, before] : std::exchange(entities, {}))
      queue_replacement(plan, {{id}, component, before}, 0, *changes);
  }
}

void Replacements::receive(const WorkerState& worker) {
  worker.round.each_record(RecordKind::replacements, [&](ByteReader& in, WorkerIndex) {
    const auto [entity, component, before] = decode<Replacement>(in);
    if (component >= worker.environment.plan.components.size())
      throw InputError("damaged data: there is no such component");
    std::optional<Bytes>& first = values_[component].try_emplace(entity.value, before).first->second;
    if (!before) first.reset();
  });
}

MessageBuffers Replacements::messages_for(const Plan& layer) const {
  MessageBuffers messages;
  for (const auto& [component, entities] : values_) {
    if (!layer.ownership.writes.has(component)) continue;
    for (const auto& [id, before] : entities)
      queue_replacement(layer, {{id}, component, before}, 0, messages);
  }
  return messages;
}

}  // namespace shardless
