// The compiled side of `Cell`.

#include "cell/hook_runner.hpp"
#include "cell/spaces.hpp"
#include "cell/systems/system_run.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {
namespace {

const void* value_in(const Rows& rows, std::uint32_t row, TypeIndex component) {
  const Column* column = rows.find(component);
  return column != nullptr ? column->at(row) : nullptr;
}

}  // namespace

CellInfo Cell::info() const { return run_->cell().info(); }

bool Cell::has_space() const { return run_->cell().place.bounds.has_value(); }

bool Cell::retiring() const { return run_->cell().place.retiring; }

detail::Row Cell::own_row() const { return {&run_->own_row(), 0}; }

Source Cell::source() { return Source{own_row()}; }

void Cell::tell_gateways(Bytes bytes) const {
  if (bytes.size() > max_cell_bytes) {
    const std::string problem =
        fmt::format("a cell tells the gateways {} bytes; max_cell_bytes is {}", bytes.size(), max_cell_bytes);
    if (!run_->cell().environment.settings.survives_faults) throw UsageError(problem);
    // The size may depend on the layout, so it must cost the world nothing.
    return Task::current().fail(own_row(), Fault::Cost::action, problem);
  }
  Task::current().outbox.for_gateways.emplace_back(info(), std::move(bytes));
}

const void* Cell::find_resource(std::type_index type, std::string_view name) const {
  const auto index = run_->cell().plan().find_resource(type);
  if (!index)
    throw UsageError(fmt::format("{} was not added with game.singleton, game.global or game.asset", name));
  if (run_->cell().plan().resources[*index].background_only)
    throw UsageError(fmt::format("only the background worker can read {}", name));
  return run_->cell().environment.resource(*index, SystemPlan::Stage::cell);
}

void* Cell::find_state(std::type_index type, std::string_view name, std::shared_ptr<void> (*make)()) const {
  void* state = run_->cell().hook_runner->state(type, make);
  if (state == nullptr) {
    throw UsageError(
        fmt::format("the cell state {} has no default constructor, and was not added with game.hooks", name));
  }
  return state;
}

detail::QueryState& Cell::find_query(std::vector<detail::QueryTerm> (*terms)()) {
  return run_->query_for(terms);
}

const void* Cell::find(EntityId id, const ValueType& component) const {
  const Store& store = run_->cell().store;
  const TypeIndex index = store.schema().index_of(component);
  const auto location = store.find(id);
  return location ? value_in(store.table(location->table).rows(), location->row, index) : nullptr;
}

const void* Cell::find_ghost(EntityId id, const ValueType& component) const {
  const TypeIndex index = run_->cell().plan().components.index_of(component);
  const auto [rows, row] = run_->cell().ghosts.find(id);
  return rows != nullptr ? value_in(*rows, row, index) : nullptr;
}

void Cell::each_ghost_batch(const std::vector<detail::QueryTerm>& terms,
                            FunctionRef<void(const detail::Batch&)> visit) const {
  const QueryPlan query = run_->cell().plan().plan_query(terms);
  std::vector<void*> columns;
  for (const auto& [source, batch] : run_->cell().ghosts.batches()) {
    if (!query.filter.matches(batch->components) || !batch->rows.components().has_all(query.filter.reads))
      continue;
    columns.clear();
    detail::append_columns(query, batch->rows, columns);
    visit({.ids = batch->rows.ids().data(),
           .start_spaces = spaces_of(batch->rows),
           .columns = columns.data(),
           .size = batch->rows.size()});
  }
}

const detail::MailView& Cell::find_unfiltered(const detail::Channel& channel) {
  const auto index = run_->cell().plan().channels.find(channel);
  if (!index) {
    throw UsageError(fmt::format("no system's signature names the message {0}; add game.message<{0}>()",
                                 channel.type->name));
  }
  return run_->unfiltered(*index);
}

}  // namespace shardless
