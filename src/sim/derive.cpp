#include "sim/derive.hpp"

#include "sim/commit.hpp"

namespace shardless {
namespace {

void derive_table(CellData& cell, const DerivationPlan& derivation, Table& table, Stamp since, Column& added,
                  std::vector<Change>& changes) {
  std::vector<void*> columns;
  detail::append_columns(derivation.query, table.rows(), columns);
  Column result{added.type()};
  result.resize(1);
  const ComponentSet watched = derivation.query.filter.reads | ComponentSet{derivation.result};
  std::vector<Chunk> chunks;
  table.each_changed_chunk(watched, since, [&](Chunk chunk) { chunks.push_back(chunk); });
  for (const Chunk& chunk : chunks) {
    const bool has_result = table.components().has(derivation.result);
    Column* kept = has_result ? &table.write(derivation.result, chunk.first, chunk.last) : nullptr;
    for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
      const EntityId id = table.rows().ids()[row];
      try {
        derivation.compute(columns.data(), row, result.at(0));
      } catch (...) {
        cell.failures.push_back(failure_from_exception(derivation.system, id));
        continue;
      }
      if (auto problem = cell.plan().problem_with(derivation.result, result.at(0))) {
        cell.failures.push_back({&derivation.system, id, std::move(*problem)});
        changes.push_back({{table.index(), row}, 0, Change::Kind::add, set_aside_component});
      } else if (kept != nullptr) {
        kept->assign(row, result.at(0));
      } else {
        const auto value = static_cast<std::uint32_t>(added.size());
        added.append_copies(result.at(0), 1);
        changes.push_back({{table.index(), row}, 0, Change::Kind::add, derivation.result, &added, value});
      }
    }
  }
}

}  // namespace

void derive(CellData& cell, TypeIndex result, Stamp since) {
  for (const DerivationPlan& derivation : cell.plan().derivations) {
    if (derivation.result != result) continue;
    Column added{*cell.plan().components[derivation.result].type};
    std::vector<Change> changes;
    for (const auto& table : cell.store.tables()) {
      const bool rides = result == position_component && table->components().has(anchor_component);
      if (!rides && derivation.query.filter.matches(table->components()))
        derive_table(cell, derivation, *table, since, added, changes);
    }
    apply_changes(cell, changes);
  }
}

}  // namespace shardless
