#include "cell/layers/layer_run.hpp"

#include "cell/faults/avatars.hpp"
#include "cell/layers/layer_changes.hpp"
#include "cell/messages/replies.hpp"
#include "cell/phases/commit.hpp"

#include <numeric>

namespace shardless {
namespace {

template <class Item>
void append_all(std::vector<Item>& to, std::vector<Item>& from) {
  std::ranges::move(from, std::back_inserter(to));
  from.clear();
}

class OutputWriter {
 public:
  OutputWriter(CellData& cell, LayerOutput& output) : cell_(cell), output_(output) {}

  void add_faults() {
    for (const Failure& failure : cell_.failures) {
      if (failure.cost != Fault::Cost::set_aside) continue;
      std::vector<Change> tags;
      set_aside_late(cell_, cell_.store.find(failure.entity).value(), tags);
      for (Change& change : tags) {
        change.order |= std::uint64_t{failure.system->index} << 32U;
        add_change(change);
      }
    }
    append_all(output_.failures, cell_.failures);
    cell_.failed_avatars.clear();
    std::vector<Change> changes;
    bring_back_woken(cell_, changes);
    for (const Change& change : changes) add_change(change);
  }

  /// Only the new ones go back, since the base layer may have added others by then.
  void add_reply_records() {
    const std::vector<ReplyRecord> records = take_reply_records(cell_);
    for (auto next = records.begin(); next != records.end();) {
      const Location entity = next->entity.value();
      AnsweredRequests added;
      for (; next != records.end() && next->entity == entity; ++next) added.entries.insert(next->entry);
      add(cell_.store.table(entity.table).rows().ids()[entity.row], LayerChange::write,
          cell_.plan().messaging.answered_component.value(), &added, cell_.plan().number);
    }
  }

  void add_writes(const Table& table) {
    for (const auto& [component, before] : cell_.tables[table.index()].start_copies) {
      if (!cell_.plan().ownership.writes.has(component)) continue;
      const Column& after = table.rows().column(component);
      table.each_changed_chunk({component}, cell_.indexed, [&](Chunk chunk) {
        for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
          if (!same_value(after.type(), before.at(row), after.at(row)))
            add(table.rows().ids()[row], LayerChange::write, component, after.at(row), 0);
        }
      });
    }
  }

  void add_change(const Change& change) {
    std::uint32_t row = change.entity.row;
    for (const EntityId id : change.ids(cell_.store)) {
      add(id, static_cast<LayerChange>(change.kind),
          change.kind == Change::Kind::despawn ? set_aside_component : change.component,
          change.value_for(row++), change.order);
    }
  }

 private:
  void add(EntityId entity, LayerChange kind, TypeIndex component, const void* value, std::uint64_t order) {
    Envelope envelope = layer_change_envelope(entity, kind);
    envelope.sent = cell_.environment.sending_tick();
    envelope.ordinal = static_cast<std::uint32_t>(order);
    envelope.system = static_cast<std::uint16_t>(order >> 32U);
    queue_layer_change(cell_.plan(), component, envelope, value, output_.changes);
  }

  CellData& cell_;
  LayerOutput& output_;
};

}  // namespace

void LayerInput::absorb(LayerInput& other) {
  append_all(entities, other.entities);
  messages.absorb(other.messages);
}

void LayerOutput::absorb(LayerOutput& other) {
  changes.absorb(other.changes);
  append_all(spawns, other.spawns);
  outbox.absorb(other.outbox);
  append_all(failures, other.failures);
  restored.add(std::exchange(other.restored, {}));
}

LayerInput copy_for_layer(CellData& cell, std::size_t layer) {
  const Plan& plan = *cell.plan().layers[layer];
  LayerInput input;
  std::vector<std::uint32_t> all;
  for (const auto& table : cell.store.tables()) {
    // An avatar can be set aside while a message from its user waits for this run, which then brings it back.
    ComponentSet awake = table->components();
    if (awake.has(avatar_component)) awake.remove(set_aside_component);
    if (table->size() == 0 || !(plan.concerns(table->components()) || plan.concerns(awake))) continue;
    all.resize(table->size());
    std::iota(all.begin(), all.end(), 0U);
    // A component that no system names can still be the one that decides the reach.
    ComponentSet copied = table->components() & plan.ownership.mentioned;
    if (plan.reach_of(copied) != plan.reach_of(table->components())) copied = table->components();
    input.entities.emplace_back(plan.components, copied).append_copies(table->rows(), all);
  }
  input.messages.absorb(cell.outbox.for_layer(layer));
  return input;
}

LayerOutput take_output(CellData& cell) {
  LayerOutput output;
  OutputWriter writer{cell, output};
  writer.add_faults();
  writer.add_reply_records();
  cell.claimed.clear();
  for (const auto& table : cell.store.tables()) writer.add_writes(*table);
  for (const Change& change : take_changes(cell)) writer.add_change(change);
  each_task(cell, [&](Task& task) {
    task.changes.clear();
    for (Rows& rows : task.spawns.groups()) {
      if (!rows.empty()) output.spawns.emplace_back(cell.plan().components, rows.components()).absorb(rows);
    }
  });
  output.outbox.absorb(cell.outbox);
  return output;
}

}  // namespace shardless
