#include "sim/containment.hpp"

#include "sim/cell_host.hpp"
#include "sim/phases.hpp"
#include "sim/rollback.hpp"
#include "sim/system_run.hpp"
#include "sim/verdicts.hpp"

namespace shardless {
namespace {

/// An exception ends its system's call, so each try of a whole cell finds only one. This finds the others by
/// calling the system on small parts of the cell, which gives each entity the same result as any layout does.
/// What those calls do is thrown away.
class FaultSearch {
 public:
  /// The systems before this one must have run.
  FaultSearch(CellData& cell, const SystemPlan& system, Verdicts& verdicts)
      : cell_(&cell), run_(&cell.run_of(system)), verdicts_(&verdicts), is_first_reader_(is_first_reader()) {}

  void run() {
    for (const SystemPlan::Argument& argument : run_->system().arguments) {
      if (argument.kind != detail::Parameter::Kind::mail) continue;
      search({.is_mail = true, .index = argument.channel}, cell_->mail[argument.channel].own.size(), nullptr);
    }
    for (const auto& table : cell_->store.tables()) {
      const auto matches = [&](const QueryPlan& query) { return query.filter.matches(table->components()); };
      if (!run_->system().exclusive && std::ranges::none_of(run_->system().queries, matches)) continue;
      const TableCheckpoint checkpoint{*cell_, *table};
      search({.is_mail = false, .index = table->index()}, table->size(), &checkpoint);
    }
    cell_->exclusions.window.reset();
    for (auto& [entity, excluded] : cell_->exclusions.entities) excluded.is_deferred = false;
  }

 private:
  bool is_first_reader() const {
    const SystemPlan& system = run_->system();
    return std::ranges::none_of(cell_->plan().systems, [&](const SystemPlan& other) {
      return other.runs_before(system) && std::ranges::any_of(other.arguments, [&](const auto& argument) {
               return argument.kind == detail::Parameter::Kind::inbox && system.reads(argument.channel);
             });
    });
  }

  /// The window shrinks where there are faults and grows where there are none, so the cost is linear.
  void search(Window window, std::size_t count, const TableCheckpoint* checkpoint) {
    constexpr std::size_t widest = 1024;
    for (std::size_t width = 16; window.first < count && !has_given_up_;) {
      window.last = static_cast<std::uint32_t>(std::min(count, window.first + width));
      if (passes(window)) {
        window.first = window.last;
        width = std::min(2 * width, widest);
      } else {
        if (checkpoint != nullptr) checkpoint->restore(window.first, window.last);
        width = std::max<std::size_t>(width / 2, 1);
      }
    }
  }

  bool passes(const Window& window) {
    cell_->exclusions.window = window;
    run_->run();
    std::vector<Failure> failures = run_->take_spoiling_failures();
    run_->discard();
    // Whether that stops the world is for the whole cell's next try to show.
    has_given_up_ = !verdicts_->judge(failures);
    for (const Failure& failure : failures) {
      if (!failure.entity || has_given_up_ || (failure.cost == Fault::Cost::message && is_first_reader_))
        continue;
      // The verdict may change what the earlier systems do for it.
      cell_->exclusions.entities[cell_->store.find(failure.entity).value()].is_deferred = true;
    }
    return failures.empty();
  }

  CellData* cell_;
  SystemRun* run_;
  Verdicts* verdicts_;
  bool is_first_reader_;
  bool has_given_up_ = false;
};

/// A hook's registry and its own objects cannot be cut into parts.
bool can_run_in_parts(const CellData& cell, const SystemPlan& system) {
  return system.call && (!system.exclusive || (!cell.mirror && !cell.host->has_state()));
}

}  // namespace

bool contain(CellData& cell, std::vector<Failure> failures) {
  constexpr int tries_before_search = 2;
  Verdicts verdicts{cell};
  for (int tries = 1; !failures.empty(); failures = try_systems(cell), ++tries) {
    if (!verdicts.judge(failures)) {
      failures.front().is_fatal = true;
      cell.failures.push_back(std::move(failures.front()));
      cell.exclusions = {};
      return false;
    }
    const SystemPlan& system = *failures.front().system;
    const bool searches = tries > tries_before_search && can_run_in_parts(cell, system);
    roll_back(cell);
    if (!searches) continue;
    if (try_systems(cell, &system).empty()) FaultSearch{cell, system, verdicts}.run();
    roll_back(cell);
  }
  verdicts.carry_out();
  return true;
}

}  // namespace shardless
