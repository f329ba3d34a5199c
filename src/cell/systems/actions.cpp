// What a system can do for a source: the compiled side of `Source` and `Entity`.

#include "cell/systems/system_run.hpp"

namespace shardless::detail {
namespace {

std::uint64_t next_order(const Task& task, const Batch& batch, std::uint32_t row) {
  return (std::uint64_t{task.run.system().index} << 32U) | next_ordinal({&batch, row});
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
  act_for({&batch, row}, [&] { task.changes.despawn({batch.table, row}, next_order(task, batch, row)); });
}

void add(const Batch& batch, std::uint32_t row, TypedValue component) {
  Task& task = Task::current();
  if (batch.inert) return;
  act_for({&batch, row}, [&] {
    const Plan& plan = task.run.cell().plan();
    const std::uint64_t order = next_order(task, batch, row);
    const TypeIndex index = plan.components.index_of(*component.type);
    if (auto problem = plan.problem_with(index, component.value))
      return task.fail({&batch, row}, cost_of_bad(index), std::move(*problem));
    task.changes.add({batch.table, row}, order, index, component.value);
  });
}

void remove(const Batch& batch, std::uint32_t row, const ValueType& component) {
  Task& task = Task::current();
  if (batch.inert) return;
  act_for({&batch, row}, [&] {
    const std::uint64_t order = next_order(task, batch, row);
    task.changes.remove({batch.table, row}, order, task.run.cell().plan().components.index_of(component));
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
  // Most spawns are like the last, and need no set of components.
  Rows* rows = task.spawns.last_used();
  bool is_alike = rows != nullptr && rows->slots().size() == components.size();
  for (const detail::TypedValue& component : components) {
    const TypeIndex index = plan.components.index_of(*component.type);
    if (const auto problem = plan.problem_with(index, component.value))
      return task.fail(parent, Fault::Cost::tick, "an entity was not spawned: " + *problem);
    is_alike = is_alike && rows->components().has(index);
  }
  const InSpace inherited{detail::space_of(parent)};
  if (!is_alike || inherited.space) {
    ComponentSet set;
    for (const detail::TypedValue& component : components) set.add(plan.components.index_of(*component.type));
    const bool inherits = inherited.space && !set.has(in_space_component) && plan.gets_position(set);
    if (inherits) set.add(in_space_component);
    rows = &task.spawns.group(set);
    if (inherits) rows->column(in_space_component).append_copies(&inherited, 1);
  }
  rows->begin_row(id);
  for (const detail::TypedValue& component : components)
    rows->column(plan.components.index_of(*component.type)).push(component.value);
}
