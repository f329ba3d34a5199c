#include "sim/commit.hpp"
#include "sim/phases.hpp"
#include "sim/verdicts.hpp"

namespace shardless {
namespace {

/// One tick of the background worker. If a message fails, the systems from its first reader on run again
/// without it.
class BackgroundTick {
 public:
  explicit BackgroundTick(CellData& cell) : cell_(&cell), systems_(cell.plan().background_systems) {}

  bool run() {
    for (std::size_t next = 0; next < systems_.size();) {
      if (cell_->environment.settings.survives_faults) save_globals(next);
      SystemRun& run = cell_->run_of(systems_[next]);
      run.run();
      std::vector<Failure> failures = run.take_spoiling_failures();
      if (failures.empty()) {
        ++next;
        continue;
      }
      const auto fatal = std::ranges::find_if(failures, &Failure::is_fatal);
      Failure& failure = fatal != failures.end() ? *fatal : failures.front();
      const auto channel = cell_->environment.stops(failure) ? std::nullopt : withdraw(failure);
      failure.is_fatal = failure.is_fatal || (!channel && cell_->environment.settings.survives_faults);
      cell_->failures.push_back(std::move(failure));
      if (!channel) return false;
      next = undo(first_reader(*channel), next);
    }
    return report_runs(*cell_);
  }

 private:
  using Globals = std::vector<std::pair<std::size_t, Column>>;

  std::size_t first_reader(ChannelIndex channel) const {
    const auto reads = [&](const SystemPlan& system) { return system.reads(channel); };
    return static_cast<std::size_t>(std::ranges::find_if(systems_, reads) - systems_.begin());
  }

  /// Whether a message of this tick has a reader from here on, and one up to here.
  bool may_be_undone(std::size_t index) const {
    return std::ranges::any_of(systems_.subspan(index), [&](const SystemPlan& later) {
      return std::ranges::any_of(later.arguments, [&](const SystemPlan::Argument& argument) {
        return argument.kind == detail::Parameter::Kind::mail &&
               !cell_->background_mail[argument.channel].empty() && first_reader(argument.channel) <= index;
      });
    });
  }

  void save_globals(std::size_t index) {
    if (saved_.contains(index) || !may_be_undone(index)) return;
    Globals& saved = saved_[index];
    for (const SystemPlan::Argument& argument : systems_[index].arguments) {
      if (argument.kind != detail::Parameter::Kind::resource || !argument.writes) continue;
      saved.emplace_back(argument.index, Column{*cell_->plan().resources[argument.index].plain_data})
          .second.append_copies(cell_->environment.globals.current(argument.index), 1);
    }
  }

  /// Returns `first`.
  std::size_t undo(std::size_t first, std::size_t last) {
    for (std::size_t index = last + 1; index-- > first;) {
      for (const auto& [resource, value] : saved_.at(index))
        value.type().assign(cell_->environment.globals.current(resource), value.at(0), 1);
      cell_->run_of(systems_[index]).discard();
      if (index != first) saved_.erase(index);
    }
    return first;
  }

  /// Takes the failure's message out of the mail, and returns its channel.
  std::optional<ChannelIndex> withdraw(Failure& failure) {
    const Channels& channels = cell_->plan().channels;
    for (const SystemPlan::Argument& argument : failure.system->arguments) {
      if (argument.kind != detail::Parameter::Kind::mail) continue;
      std::vector<Letter>& letters = cell_->background_mail[argument.channel];
      const auto first = std::ranges::find(letters, failure.message, &Letter::envelope);
      if (first == letters.end()) continue;
      auto last = first + 1;
      if (failed_.add(failure, *failure.message)) {
        while (last != letters.end() && have_one_sender(*last->envelope, *failure.message)) ++last;
      }
      // The first has its fault, and need not count as dropped too.
      for (auto unread = channels[argument.channel].unclaimed ? first : first + 1; unread != last; ++unread)
        cell_->outbox.leave_unclaimed(channels, argument.channel, *unread);
      letters.erase(first, last);
      return argument.channel;
    }
    return std::nullopt;
  }

  CellData* cell_;
  std::span<const SystemPlan> systems_;
  /// By system: the globals that it writes, as they were before it ran.
  std::map<std::size_t, Globals> saved_;
  FailedMessages failed_;
};

}  // namespace

bool run_background(CellData& cell) {
  return cell.plan().background_systems.empty() || BackgroundTick{cell}.run();
}

}  // namespace shardless
