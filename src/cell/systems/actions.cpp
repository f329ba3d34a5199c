// What a system can do for a source: the compiled side of `Source` and `Entity`.

#include "cell/systems/system_run.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::detail {
namespace {

Change change_for(const Task& task, const Batch& batch, std::uint32_t row, Change::Kind kind) {
  const std::uint64_t system = task.run.system().index;
  return {{batch.table, row}, (system << 32U) | next_ordinal({&batch, row}), kind};
}

}  // namespace

std::uint64_t next_key(const Batch& batch, std::uint32_t row) {
  return Task::current().run.stream_key(batch.ids[row], batch.ordinals->next(row));
}

EntityId spawn(const Batch& batch, std::uint32_t row, std::span<const TypedValue> components) {
  return act_for({&batch, row}, [&] {
    const EntityId id = next_id({&batch, row});
    if (!batch.inert) spawn_as(id, {&batch, row}, components);
    return id;
  });
}

void despawn(const Batch& batch, std::uint32_t row) {
  Task& task = Task::current();
  if (batch.inert) return;
  act_for({&batch, row},
          [&] { task.changes.push_back(change_for(task, batch, row, Change::Kind::despawn)); });
}

void add(const Batch& batch, std::uint32_t row, TypedValue component) {
  Task& task = Task::current();
  if (batch.inert) return;
  act_for({&batch, row}, [&] {
    const Plan& plan = task.run.cell().plan();
    Change change = change_for(task, batch, row, Change::Kind::add);
    change.component = plan.components.index_of(*component.type);
    if (auto problem = plan.problem_with(change.component, component.value))
      return task.fail({&batch, row}, cost_of_bad(change.component), std::move(*problem));
    change.values = &task.added_values.try_emplace(change.component, *component.type).first->second;
    change.value = static_cast<std::uint32_t>(change.values->size());
    change.values->append_moved(component.value, 1);
    task.changes.push_back(change);
  });
}

void remove(const Batch& batch, std::uint32_t row, const ValueType& component) {
  Task& task = Task::current();
  if (batch.inert) return;
  act_for({&batch, row}, [&] {
    Change change = change_for(task, batch, row, Change::Kind::remove);
    change.component = task.run.cell().plan().components.index_of(component);
    task.changes.push_back(change);
  });
}

}  // namespace shardless::detail

shardless::EntityId shardless::next_id(detail::Row source) {
  const SystemRun& run = Task::current().run;
  const detail::Batch& batch = *source.batch;
  return id_from_key(run.id_key(batch.ids[source.index], batch.inert ? 0 : next_ordinal(source)));
}

void shardless::spawn_as(EntityId id, detail::Row parent, std::span<const detail::TypedValue> components) {
  Task& task = Task::current();
  const Plan& plan = task.run.cell().plan();
  ComponentSet set;
  absl::InlinedVector<TypeIndex, 16> indices;
  for (const detail::TypedValue& component : components) {
    const TypeIndex index = plan.components.index_of(*component.type);
    if (const auto problem = plan.problem_with(index, component.value))
      return task.fail(parent, Fault::Cost::tick, "an entity was not spawned: " + *problem);
    set.add(index);
    indices.push_back(index);
  }
  const InSpace inherited{detail::space_of(parent)};
  const bool inherits = inherited.space && !set.has(in_space_component) && plan.gets_position(set);
  if (inherits) set.add(in_space_component);
  Rows& rows = task.spawns.group(set);
  rows.begin_row(id);
  if (inherits) rows.column(in_space_component).append_copies(&inherited, 1);
  for (std::size_t at = 0; at < indices.size(); ++at)
    rows.column(indices[at]).append_moved(components[at].value, 1);
}
