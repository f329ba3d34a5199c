#include "cell/phases/derive.hpp"

#include "cell/faults/avatars.hpp"
#include "cell/phases/commit.hpp"

namespace shardless {
namespace {

/// Computes one derivation for the rows of one table.
class TableDerivation {
 public:
  TableDerivation(const CellData& cell, const DerivationPlan& derivation, const Table& table)
      : plan_(&cell.plan()),
        derivation_(&derivation),
        table_(&table),
        result_(*plan_->components[derivation.result].type) {
    detail::append_columns(derivation.query, table.rows(), columns_);
    result_.resize(1);
  }

  std::vector<Chunk> changed_since(Stamp since) const {
    std::vector<Chunk> chunks;
    table_->each_changed_chunk(derivation_->query.filter.reads | ComponentSet{derivation_->result}, since,
                               [&](Chunk chunk) { chunks.push_back(chunk); });
    return chunks;
  }

  /// Unless it fails, `result` then has the value.
  std::optional<Failure> compute(std::uint32_t row) {
    const EntityId id = table_->rows().ids()[row];
    try {
      derivation_->compute(columns_.data(), row, result_.at(0));
    } catch (...) {
      Failure failure = failure_from_exception(derivation_->system, id);
      failure.cost = Fault::Cost::set_aside;
      return failure;
    }
    auto problem = plan_->problem_with(derivation_->result, result_.at(0));
    if (!problem) return std::nullopt;
    return Failure{&derivation_->system, id, std::move(*problem), Fault::Cost::set_aside};
  }

  const void* result() const { return result_.at(0); }

 private:
  const Plan* plan_;
  const DerivationPlan* derivation_;
  const Table* table_;
  std::vector<void*> columns_;
  Column result_;
};

bool applies_to(const DerivationPlan& derivation, const Table& table) {
  const bool is_attached =
      derivation.result == position_component && table.components().has(anchor_component);
  return !is_attached && derivation.query.filter.matches(table.components());
}

void derive_table(CellData& cell, const DerivationPlan& derivation, Table& table, Stamp since, Column& added,
                  std::vector<Change>& changes) {
  TableDerivation values{cell, derivation, table};
  for (const Chunk& chunk : values.changed_since(since)) {
    const bool has_result = table.components().has(derivation.result);
    Column* kept = has_result ? &table.write(derivation.result, chunk.first, chunk.last) : nullptr;
    for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
      if (auto failure = values.compute(row)) {
        // It keeps its last value, so that it can hear its user. The next tick's try decides what follows.
        if (has_lost_last_tick(cell, {table.index(), row})) continue;
        cell.report({table.index(), row}, std::move(*failure));
        set_aside_late(cell, {table.index(), row}, changes);
      } else if (kept != nullptr) {
        kept->assign(row, values.result());
      } else {
        const auto value = static_cast<std::uint32_t>(added.size());
        added.append_copies(values.result(), 1);
        changes.push_back({{table.index(), row}, 0, Change::Kind::add, derivation.result, &added, value});
      }
    }
  }
}

void try_table(const CellData& cell, const DerivationPlan& derivation, const Table& table,
               std::vector<Failure>& failures) {
  TableDerivation values{cell, derivation, table};
  // Only these can hold a value that has failed before.
  const Stamp since = has_lost_tick_tag(cell, table.index()) ? Stamp{} : cell.indexed;
  for (const Chunk& chunk : values.changed_since(since)) {
    for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
      auto failure = values.compute(row);
      if (failure && !cell.exclusions.hides(derivation.system, {table.index(), row}))
        failures.push_back(std::move(*failure));
    }
  }
}

}  // namespace

void derive(CellData& cell, TypeIndex result, Stamp since) {
  for (const DerivationPlan& derivation : cell.plan().hooks.derivations) {
    if (derivation.result != result) continue;
    Column added{*cell.plan().components[derivation.result].type};
    std::vector<Change> changes;
    for (const auto& table : cell.store.tables()) {
      if (applies_to(derivation, *table)) derive_table(cell, derivation, *table, since, added, changes);
    }
    apply_changes(cell, changes);
  }
}

std::vector<Failure> try_derivations(CellData& cell) {
  std::vector<Failure> failures;
  for (const DerivationPlan& derivation : cell.plan().hooks.derivations) {
    // A box that follows from the position needs that to be derived and confined first.
    if (derivation.query.filter.reads.has(position_component)) continue;
    for (const auto& table : cell.store.tables()) {
      if (applies_to(derivation, *table)) try_table(cell, derivation, *table, failures);
    }
  }
  if (failures.empty()) return failures;
  // An entity that is about to be despawned, or to get other components, may never need the value.
  absl::flat_hash_set<std::uint64_t> changing;
  each_task(cell, [&](const Task& task) {
    for (const Change& change : task.changes.changes()) {
      for (const EntityId id : change.ids(cell.store)) changing.insert(id.value);
    }
  });
  std::erase_if(failures, [&](const Failure& failure) { return changing.contains(failure.entity.value); });
  return failures;
}

}  // namespace shardless
