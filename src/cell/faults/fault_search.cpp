#include "cell/faults/fault_search.hpp"

#include "cell/faults/rollback.hpp"
#include "cell/hook_runner.hpp"
#include "cell/store_adapter.hpp"
#include "cell/systems/system_run.hpp"

namespace shardless {
namespace {

std::vector<Failure> try_window(SystemRun& run, const SearchWindow& window) {
  run.cell().exclusions.window = window;
  run.run();
  run.cell().exclusions.window.reset();
  std::vector<Failure> failures = run.take_invalidating_failures();
  run.discard();
  return failures;
}

class CellSearch {
 public:
  CellSearch(CellData& cell, const SystemPlan& system, FaultPolicy& policy)
      : cell_(&cell), run_(&cell.run_of(system)), policy_(&policy), is_first_reader_(is_first_reader()) {}

  void run() {
    defer_inboxes_to_search();
    for (const SystemPlan::Argument& argument : run_->system().arguments) {
      if (argument.kind != detail::Parameter::Kind::mail || has_given_up_) continue;
      search_windows(cell_->mail[argument.channel].own.size(), [&](std::uint32_t first, std::uint32_t last) {
        return window_passes({.is_mail = true, .index = argument.channel, .first = first, .last = last});
      });
    }
    for (const auto& table : cell_->store.tables()) {
      const auto matches = [&](const QueryPlan& query) { return query.filter.matches(table->components()); };
      if (has_given_up_ ||
          (!run_->system().exclusive && std::ranges::none_of(run_->system().queries, matches)))
        continue;
      const RowBackup checkpoint{*cell_, *table, 0, table->size()};
      search_windows(table->size(), [&](std::uint32_t first, std::uint32_t last) {
        const auto result =
            window_passes({.is_mail = false, .index = table->index(), .first = first, .last = last});
        if (result == false) checkpoint.restore(first, last);
        return result;
      });
    }
    for (auto& [entity, excluded] : cell_->exclusions.entities) excluded.is_deferred = false;
  }

 private:
  bool is_first_reader() const {
    const SystemPlan& system = run_->system();
    return std::ranges::none_of(cell_->plan().schedule.systems, [&](const SystemPlan& other) {
      return other.runs_before(system) && std::ranges::any_of(other.arguments, [&](const auto& argument) {
               return argument.kind == detail::Parameter::Kind::inbox && system.reads(argument.channel);
             });
    });
  }

  void defer_inboxes_to_search() {
    const auto& to_search = policy_->inboxes_to_search();
    for (; inboxes_deferred_ < to_search.size(); ++inboxes_deferred_)
      cell_->exclusions.entities[to_search[inboxes_deferred_].entity].is_deferred = true;
  }

  std::optional<bool> window_passes(const SearchWindow& window) {
    const std::uint64_t openings = cell_->adapter ? cell_->adapter->openings() : 0;
    std::vector<Failure> failures = try_window(*run_, window);
    // A hook's registry and its own objects cannot be cut into parts.
    const bool saw_whole_cell =
        run_->system().exclusive &&
        (cell_->hook_runner->has_state() || (cell_->adapter && cell_->adapter->openings() != openings));
    // Whether a failure stops the world is for the whole cell's next try to show.
    has_given_up_ = saw_whole_cell || !policy_->decide(failures);
    if (has_given_up_) return std::nullopt;
    for (const Failure& failure : failures) {
      // Any other decision may change what the earlier systems do for the entity.
      if (failure.entity && !(failure.cost == Fault::Cost::message && is_first_reader_))
        cell_->exclusions.entities[cell_->store.find(failure.entity).value()].is_deferred = true;
    }
    defer_inboxes_to_search();
    return failures.empty();
  }

  CellData* cell_;
  SystemRun* run_;
  FaultPolicy* policy_;
  bool is_first_reader_;
  bool has_given_up_ = false;
  std::size_t inboxes_deferred_ = 0;
};

}  // namespace

void search_cell(CellData& cell, const SystemPlan& system, FaultPolicy& policy) {
  CellSearch{cell, system, policy}.run();
}

void search_inbox(CellData& cell, const FaultPolicy::InboxToSearch& inbox, FaultPolicy& policy) {
  Table& table = cell.store.table(inbox.entity.table);
  const std::uint32_t row = inbox.entity.row;
  const std::span<Delivery> deliveries = deliveries_to(cell, inbox.entity, inbox.channel);
  RowBackup checkpoint{cell, table, row, row + 1};
  search_windows(deliveries.size(), [&](std::uint32_t first, std::uint32_t last) -> std::optional<bool> {
    const std::span<Delivery> part = deliveries.subspan(first, last - first);
    std::vector<Failure> failures =
        try_window(cell.run_of(*inbox.system), {false, table.index(), row, row + 1, part, inbox.channel});
    if (failures.empty()) {
      checkpoint = {cell, table, row, row + 1};
      return true;
    }
    checkpoint.restore(row, row + 1);
    Failure& failure = *std::ranges::min_element(failures, {}, &Failure::ordinal);
    if (failure.is_fatal || !failure.entity || !policy.decide_for_message(failure, inbox, part))
      return std::nullopt;
    return false;
  });
}

}  // namespace shardless
