#include "world/replacements.hpp"

#include "sim/layer_run.hpp"
#include "world/worker_state.hpp"

#include <shardless/core/error.hpp>

namespace shardless {
namespace {

const Plan& layer_that_writes(const Plan& plan, TypeIndex component) {
  const auto writes = [&](const auto& layer) { return layer->writes.has(component); };
  const auto layer = std::ranges::find_if(plan.layers, writes);
  if (layer == plan.layers.end()) throw InputError("damaged data: no layer writes a replaced component");
  return **layer;
}

}  // namespace

void Replacements::send(WorkerState& worker, Mailbag* landing) {
  const Plan& plan = worker.environment.plan;
  const auto lands = [&](TypeIndex component) {
    return layer_that_writes(plan, component).lands_after(worker.environment.tick());
  };
  for (const Replacement& replacement : std::exchange(worker.post.outbox.replacements, {})) {
    if (!lands(replacement.component)) {
      encode(worker.round.batch_for(worker.layout.owner(replacement.entity), Section::replacements),
             replacement);
    } else if (landing != nullptr) {
      post_replacement(plan, replacement, *landing);
    }
  }
  if (landing == nullptr) return;
  for (auto& [component, ids] : entities_) {
    if (!lands(component)) continue;
    for (const std::uint64_t id : std::exchange(ids, {})) post_replacement(plan, {{id}, component}, *landing);
  }
}

void Replacements::receive(const WorkerState& worker) {
  worker.round.each_record(Section::replacements, [&](ByteReader& in, WorkerIndex) {
    const auto [entity, component] = decode<Replacement>(in);
    if (component >= worker.environment.plan.components.size())
      throw InputError("damaged data: there is no such component");
    entities_[component].insert(entity.value);
  });
}

void Replacements::each(const Plan& plan, FunctionRef<void(const Plan&, const Replacement&)> visit) const {
  for (const auto& [component, ids] : entities_) {
    const Plan& layer = layer_that_writes(plan, component);
    for (const std::uint64_t id : ids) visit(layer, {{id}, component});
  }
}

}  // namespace shardless
