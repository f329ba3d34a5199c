#include "cell/phases/edits.hpp"

#include "cell/phases/commit.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {
namespace {

void apply_field_edit(CellData& cell, Location location, const FieldEdit& edit) {
  const Column* column = cell.store.table(location.table).rows().find(edit.component);
  if (column == nullptr) return;
  ByteWriter current;
  column->type().encode(current, column->at(location.row), 1);
  std::optional<Column> value;
  try {
    value = edit.applied_to(cell.plan(), current.bytes());
  } catch (const InputError& error) {
    // The component has changed since the edit was made, and the world goes on without it.
    if (cell.environment.settings.survives_faults) {
      cell.report(location,
                  {&cell.plan().engine.inputs, {}, fmt::format("an edit was not made: {}", error.what())});
    }
    return;
  }
  Change change{location, 0, Change::Kind::add, edit.component, &*value};
  if (cell.plan().ownership.foreign.has(edit.component)) {
    const EntityId entity = cell.store.table(location.table).rows().ids()[location.row];
    cell.outbox.replacements.push_back(
        {entity, edit.component, edit.path.text().empty() ? std::nullopt : std::optional{current.take()}});
  }
  apply_changes(cell, {&change, 1});
}

}  // namespace

Column FieldEdit::applied_to(const Plan& plan, std::span<const std::byte> encoded) const {
  const std::optional<Bytes> changed = path.replaced(encoded, value);
  if (!changed) throw InputError("the field is in an empty optional, or past the end of a list");
  Column result{*plan.components[component].type};
  ByteReader in{*changed};
  result.append_decoded(in, 1);
  if (const auto problem = plan.problem_with(component, result.at(0))) throw InputError(*problem);
  return result;
}

void apply_edit(CellData& cell, const Edit& edit) {
  const auto location = cell.store.find(edit.entity);
  if (edit.kind != edit::detail::Kind::spawn && !location) return;
  if (edit.field) return apply_field_edit(cell, *location, *edit.field);
  Rows values{cell.plan().components, edit.values.components()};
  values.append_copies(edit.values, std::array{0U});
  if (!location) {
    cell.insert(values);
    return;
  }
  std::vector<Change> changes;
  if (edit.kind == edit::detail::Kind::spawn) report_id_clash(edit.entity);
  if (edit.kind == edit::detail::Kind::despawn) changes.push_back({*location, 0, Change::Kind::despawn});
  for (const TypeIndex component : values.slots()) {
    const bool adds = edit.kind == edit::detail::Kind::set;
    changes.push_back({*location, 0, adds ? Change::Kind::add : Change::Kind::remove, component,
                       adds ? &values.column(component) : nullptr});
  }
  note_replacements(cell, changes);
  apply_changes(cell, changes);
}

}  // namespace shardless
