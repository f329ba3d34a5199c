#include "cell/faults/fault_policy.hpp"
#include "cell/phases/commit.hpp"
#include "cell/phases/phases.hpp"

namespace shardless {
namespace {

/// One tick of the background worker. If a message fails, the systems from its first reader on run again
/// without it.
class BackgroundTick {
 public:
  explicit BackgroundTick(CellData& cell) : cell_(&cell), systems_(cell.plan().schedule.background_systems) {}

  bool run() {
    for (std::size_t next = 0; next < systems_.size();) {
      if (cell_->environment.settings.survives_faults) save_globals(next);
      if (to_search_ && to_search_->first == next) {
        const ChannelIndex channel = std::exchange(to_search_, std::nullopt)->second;
        search_mail(next, channel);
        next = undo(first_reader(channel), next);
        continue;
      }
      std::optional<Failure> failure = try_system(next);
      if (!failure) {
        ++next;
        continue;
      }
      const auto channel = cell_->environment.stops(*failure) ? std::nullopt : withdraw(*failure);
      failure->is_fatal = failure->is_fatal || (!channel && cell_->environment.settings.survives_faults);
      cell_->failures.push_back(std::move(*failure));
      if (!channel) return false;
      if (failed_.calls_for_search()) to_search_ = {next, *channel};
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

  /// Returns its earliest failure.
  std::optional<Failure> try_system(std::size_t index) const {
    SystemRun& run = cell_->run_of(systems_[index]);
    run.run();
    std::vector<Failure> failures = run.take_invalidating_failures();
    if (failures.empty()) return std::nullopt;
    return std::move(failures.back().is_fatal ? failures.back() : failures.front());
  }

  Globals copy_globals(std::size_t index) const {
    Globals copies;
    for (const SystemPlan::Argument& argument : systems_[index].arguments) {
      if (argument.kind != detail::Parameter::Kind::resource || !argument.writes) continue;
      copies.emplace_back(argument.index, Column{*cell_->plan().resources[argument.index].plain_data})
          .second.append_copies(cell_->environment.globals.current(argument.index), 1);
    }
    return copies;
  }

  void restore(const Globals& copies) const {
    for (const auto& [resource, value] : copies)
      value.type().assign(cell_->environment.globals.current(resource), value.at(0), 1);
  }

  void save_globals(std::size_t index) {
    if (!saved_.contains(index) && (to_search_ || may_be_undone(index))) saved_[index] = copy_globals(index);
  }

  /// Returns `first`.
  std::size_t undo(std::size_t first, std::size_t last) {
    for (std::size_t index = last + 1; index-- > first;) {
      restore(saved_.at(index));
      cell_->run_of(systems_[index]).discard();
      if (index != first) saved_.erase(index);
    }
    return first;
  }

  /// Makes the failure's message unclaimed if it is among the messages, and its sender's later ones too if
  /// that has reached its limit. Returns those messages.
  std::span<const MessageRef> give_up(Failure& failure, ChannelIndex channel,
                                      std::span<const MessageRef> messages) {
    const Channels& channels = cell_->plan().channels;
    const auto first = std::ranges::find(messages, failure.message, &MessageRef::envelope);
    if (first == messages.end()) return {};
    auto last = first + 1;
    if (failed_.add(failure, *failure.message)) {
      while (last != messages.end() && have_one_sender(*last->envelope, *failure.message)) ++last;
    }
    // The first has its fault, and need not count as dropped too.
    for (auto unread = channels[channel].unclaimed ? first : first + 1; unread != last; ++unread)
      cell_->outbox.leave_unclaimed(channels, channel, *unread);
    return {first, last};
  }

  /// Takes the failure's message out of the mail, and returns its channel.
  std::optional<ChannelIndex> withdraw(Failure& failure) {
    for (const SystemPlan::Argument& argument : failure.system->arguments) {
      if (argument.kind != detail::Parameter::Kind::mail) continue;
      std::vector<MessageRef>& messages = cell_->background_mail[argument.channel];
      const std::span<const MessageRef> gone = give_up(failure, argument.channel, messages);
      if (gone.empty()) continue;
      const auto first = messages.begin() + (gone.data() - messages.data());
      messages.erase(first, first + std::ssize(gone));
      return argument.channel;
    }
    return std::nullopt;
  }

  /// Withdraws what fails when the system is given its mail in parts, as `search_inbox` does for an entity.
  void search_mail(std::size_t index, ChannelIndex channel) {
    std::vector<MessageRef>& mail = cell_->background_mail[channel];
    const std::vector<MessageRef> all = std::exchange(mail, {});
    absl::flat_hash_set<const Envelope*> gone;
    const auto offer = [&](std::span<const MessageRef> messages) {
      mail.clear();
      std::ranges::copy_if(messages, std::back_inserter(mail),
                           [&](const MessageRef& message) { return !gone.contains(message.envelope); });
    };
    Globals checkpoint = copy_globals(index);
    search_windows(all.size(), [&](std::uint32_t first, std::uint32_t last) -> std::optional<bool> {
      offer(std::span{all}.subspan(first, last - first));
      std::optional<Failure> failure = try_system(index);
      cell_->run_of(systems_[index]).discard();
      if (!failure) {
        checkpoint = copy_globals(index);
        return true;
      }
      restore(checkpoint);
      if (failure->is_fatal) return std::nullopt;
      const std::span<const MessageRef> failed = give_up(*failure, channel, std::span{all}.subspan(first));
      if (failed.empty()) return std::nullopt;
      for (const MessageRef& message : failed) gone.insert(message.envelope);
      cell_->failures.push_back(std::move(*failure));
      return false;
    });
    offer(all);
  }

  CellData* cell_;
  std::span<const SystemPlan> systems_;
  /// By system: the globals that it writes, as they were before it ran.
  std::map<std::size_t, Globals> saved_;
  FailedMessages failed_;
  /// The system and the channel whose mail is to be searched.
  std::optional<std::pair<std::size_t, ChannelIndex>> to_search_;
};

}  // namespace

bool run_background(CellData& cell) {
  return cell.plan().schedule.background_systems.empty() || BackgroundTick{cell}.run();
}

}  // namespace shardless
