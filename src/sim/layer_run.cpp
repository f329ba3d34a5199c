#include "sim/layer_run.hpp"

#include "sim/answers.hpp"
#include "sim/avatars.hpp"
#include "sim/commit.hpp"

#include <absl/container/flat_hash_set.h>

#include <numeric>

namespace shardless {
namespace {

/// Kept in the `request` of a landing letter's envelope.
enum class Landing : std::uint8_t { add, remove, despawn, write, replacement };
static_assert(static_cast<Change::Kind>(Landing::despawn) == Change::Kind::despawn);

template <class Item>
void append_all(std::vector<Item>& to, std::vector<Item>& from) {
  std::ranges::move(from, std::back_inserter(to));
  from.clear();
}

Landing kind_of(const Envelope& change) { return static_cast<Landing>(change.request); }

Envelope landing_envelope(EntityId entity, Landing kind) {
  return {.sender = entity.value,
          .target = entity.value,
          .request = static_cast<std::uint64_t>(kind),
          .sender_kind = Sender::Kind::entity};
}

/// `value` is null for a change that has none.
void post_landing(const Plan& plan, TypeIndex component, const Envelope& envelope, const void* value,
                  Mailbag& changes) {
  Column blank{*plan.components[component].type};
  if (value == nullptr) blank.resize(1);
  changes.parcel(plan.channels, plan.channels.for_landing(component))
      .add_copy({&envelope, value != nullptr ? value : blank.at(0), nullptr});
}

absl::flat_hash_set<std::uint64_t> replaced_entities(const Mailbox& landing) {
  absl::flat_hash_set<std::uint64_t> entities;
  for (const Letter& letter : landing.letters) {
    if (is_replacement(*letter.envelope)) entities.insert(letter.envelope->target);
  }
  return entities;
}

class OutputWriter {
 public:
  OutputWriter(CellData& cell, LayerOutput& output) : cell_(cell), output_(output) {}

  void post_verdicts() {
    for (const Failure& failure : cell_.failures) {
      if (failure.cost != Fault::Cost::set_aside) continue;
      std::vector<Change> changes;
      set_aside_late(cell_, cell_.store.find(failure.entity).value(), changes);
      for (Change& change : changes) {
        change.order |= std::uint64_t{failure.system->index} << 32U;
        post_change(change);
      }
    }
    append_all(output_.failures, cell_.failures);
    cell_.failed_avatars.clear();
  }

  /// Only the new ones land, since the base layer may have added others by then.
  void post_answers() {
    const std::vector<Answer> answers = take_answers(cell_);
    for (auto next = answers.begin(); next != answers.end();) {
      const Location entity = next->entity.value();
      AnsweredRequests added;
      for (; next != answers.end() && next->entity == entity; ++next) added.entries.insert(next->entry);
      post(cell_.store.table(entity.table).rows().ids()[entity.row], Landing::write,
           cell_.plan().answers_component.value(), &added, cell_.plan().number);
    }
  }

  void post_writes(const Table& table) {
    for (const auto& [component, before] : cell_.tables[table.index()].start_copies) {
      if (!cell_.plan().writes.has(component)) continue;
      const Column& after = table.rows().column(component);
      table.each_changed_chunk({component}, cell_.indexed, [&](Chunk chunk) {
        for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
          if (!same_value(after.type(), before.at(row), after.at(row)))
            post(table.rows().ids()[row], Landing::write, component, after.at(row), 0);
        }
      });
    }
  }

  void post_change(const Change& change) {
    post(cell_.store.table(change.entity.table).rows().ids()[change.entity.row],
         static_cast<Landing>(change.kind),
         change.kind == Change::Kind::despawn ? set_aside_component : change.component,
         change.values != nullptr ? change.values->at(change.value) : nullptr, change.order);
  }

 private:
  void post(EntityId entity, Landing kind, TypeIndex component, const void* value, std::uint64_t order) {
    Envelope envelope = landing_envelope(entity, kind);
    envelope.sent = cell_.environment.sending_tick();
    envelope.ordinal = static_cast<std::uint32_t>(order);
    envelope.system = static_cast<std::uint16_t>(order >> 32U);
    post_landing(cell_.plan(), component, envelope, value, output_.changes);
  }

  CellData& cell_;
  LayerOutput& output_;
};

}  // namespace

void post_replacement(const Plan& plan, const Replacement& replacement, Mailbag& changes) {
  post_landing(plan, replacement.component, landing_envelope(replacement.entity, Landing::replacement),
               nullptr, changes);
}

bool is_replacement(const Envelope& change) { return kind_of(change) == Landing::replacement; }

bool has_value(const Envelope& change) {
  return kind_of(change) != Landing::remove && kind_of(change) != Landing::despawn && !is_replacement(change);
}

void LayerInput::absorb(LayerInput& other) {
  append_all(entities, other.entities);
  letters.absorb(other.letters);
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
    if (table->size() == 0 || !plan.concerns(table->components())) continue;
    all.resize(table->size());
    std::iota(all.begin(), all.end(), 0U);
    // A component that no system names can still be the one that decides the reach.
    ComponentSet copied = table->components() & plan.mentioned;
    if (plan.reach_of(copied) != plan.reach_of(table->components())) copied = table->components();
    input.entities.emplace_back(plan.components, copied).append_copies(table->rows(), all);
  }
  input.letters.absorb(cell.outbox.for_layer(layer));
  return input;
}

LayerOutput take_output(CellData& cell) {
  LayerOutput output;
  OutputWriter writer{cell, output};
  writer.post_verdicts();
  writer.post_answers();
  cell.claimed.clear();
  for (const auto& table : cell.store.tables()) writer.post_writes(*table);
  for (const Change& change : take_changes(cell)) writer.post_change(change);
  each_task(cell, [&](Task& task) {
    task.added_values.clear();
    for (Rows& rows : task.spawns.groups()) {
      if (!rows.empty()) output.spawns.emplace_back(cell.plan().components, rows.components()).absorb(rows);
    }
  });
  output.outbox.absorb(cell.outbox);
  return output;
}

void land_changes(CellData& cell) {
  const Plan& plan = cell.plan();
  std::vector<Change> changes;
  std::vector<Answer> answers;
  std::vector<Column> added;
  added.reserve(plan.components.size());
  for (std::size_t index = 0; index < plan.components.size(); ++index) {
    const auto component = static_cast<TypeIndex>(index);
    Column& values = added.emplace_back(*plan.components[component].type);
    Mailbox& box = cell.mail[plan.channels.for_landing(component)];
    const auto replaced = replaced_entities(box);
    for (const auto& [envelope, value, area] : box.letters) {
      const auto entity = cell.store.find({envelope->target});
      if (!entity) continue;
      Table& table = cell.store.table(entity->table);
      const Landing kind = kind_of(*envelope);
      if (component == plan.answers_component) {
        for (const auto& entry : static_cast<const AnsweredRequests*>(value)->entries)
          answers.push_back({entity, entry, 0});
      } else if (kind < Landing::write) {
        const bool adds = kind == Landing::add;
        changes.push_back({*entity, (std::uint64_t{envelope->system} << 32U) | envelope->ordinal,
                           static_cast<Change::Kind>(kind), component, adds ? &values : nullptr,
                           static_cast<std::uint32_t>(values.size())});
        if (adds) values.append_copies(value, 1);
      } else if (table.components().has(component) && !replaced.contains(envelope->target)) {
        table.write(component, entity->row, entity->row + 1).assign(entity->row, value);
      }
    }
    box.clear();
  }
  note_replacements(cell, changes);
  std::ranges::sort(answers, {}, &Answer::entity);
  if (!answers.empty()) remember_answers(cell, answers, added[plan.answers_component.value()], changes);
  apply_changes(cell, changes);
}

}  // namespace shardless
