#include "sim/verdicts.hpp"

#include "sim/avatars.hpp"
#include "sim/cell_host.hpp"
#include "sim/rollback.hpp"

#include <fmt/core.h>

namespace shardless {
namespace {

using Cost = Fault::Cost;

/// Calls `visit(channel, delivery, letter)` for each message that the entity got, withheld or not.
void each_delivery(CellData& cell, Location entity, const auto& visit) {
  const Channels& channels = cell.plan().channels;
  for (std::size_t index = 0; index < channels.size(); ++index) {
    Mailbox& box = cell.mail[index];
    if (channels[index].is_event() || entity.table >= box.by_table.size() ||
        !channels[index].claimed_by(cell.store.table(entity.table).components()))
      continue;
    for (Delivery& delivery :
         std::ranges::equal_range(box.by_table[entity.table], entity.row, {}, &Delivery::row))
      visit(static_cast<ChannelIndex>(index), delivery, box.letters[delivery.letter & ~withheld_bit]);
  }
}

bool is_withheld(const Delivery& delivery) { return (delivery.letter & withheld_bit) != 0; }

}  // namespace

bool FailedMessages::add(Failure& failure, const Envelope& message) {
  failure.cost = Cost::message;
  if (message.sender_kind == Sender::Kind::user) failure.user = {message.sender};
  if (++counts_[{message.sender_kind, message.sender}] < max_failed_messages) return false;
  failure.problem = fmt::format("{} messages of one sender have failed, so its later ones are not tried: {}",
                                max_failed_messages, failure.problem);
  return true;
}

bool Verdicts::judge(std::vector<Failure>& failures) {
  // What went wrong for a source after its first failure may only follow from that.
  std::ranges::stable_sort(failures, {}, &Failure::ordinal);
  absl::flat_hash_set<std::pair<std::uint64_t, const Envelope*>> judged;
  for (Failure& failure : failures) {
    const bool is_first =
        judged.insert({failure.entity.value, failure.entity ? nullptr : failure.message}).second;
    if (!failure.is_fatal &&
        (!is_first || (failure.entity ? judge_entity(failure) : judge_cell_message(failure))))
      continue;
    std::swap(failure, failures.front());
    return false;
  }
  return true;
}

bool Verdicts::judge_cell_message(Failure& failure) {
  if (!cell_->exclusions.letters.insert(failure.message).second) return false;
  // Which messages share a cell depends on the layout, so here they are not counted.
  FailedMessages{}.add(failure, *failure.message);
  cell_failures_.push_back(failure);
  return true;
}

bool Verdicts::judge_entity(Failure& failure) {
  const std::optional<Location> entity = cell_->store.find(failure.entity);
  if (!entity) return false;
  Exclusions::OfEntity& excluded = cell_->exclusions.entities[*entity];
  if (excluded.loses_tick) return false;
  Verdict& verdict = verdicts_[*entity];
  failure.user = user_of(*cell_, *entity).value_or(UserId{});
  if (withhold_message(failure, *entity, verdict)) return true;
  if (failure.cost == Cost::action) {
    // A message that waits in a component would otherwise cost its entity every tick to come.
    if (!std::exchange(excluded.drops_sends, true)) return true;
    failure.cost = Cost::tick;
  }
  if (retry_avatar(failure, *entity, verdict)) return true;
  excluded.loses_tick = true;
  verdict.suspicion.reset();
  verdict.failures.push_back(failure);
  return true;
}

bool Verdicts::withhold_message(Failure& failure, Location entity, Verdict& verdict) {
  std::optional<ChannelIndex> found;
  bool is_over_limit = false;
  each_delivery(*cell_, entity, [&](ChannelIndex channel, Delivery& delivery, const Letter& letter) {
    if (letter.envelope == failure.message && !is_withheld(delivery)) {
      found = channel;
      is_over_limit = verdict.failed_messages.add(failure, *letter.envelope);
      verdict.reported.insert(&delivery);
    } else if (!is_over_limit || found != channel || !have_one_sender(*letter.envelope, *failure.message)) {
      return;
    }
    delivery.letter |= withheld_bit;
  });
  if (found) verdict.failures.push_back(failure);
  return found.has_value();
}

bool Verdicts::retry_avatar(Failure& failure, Location entity, Verdict& verdict) {
  if (!has_lost_last_tick(*cell_, entity)) return false;
  if (verdict.retry == Retry::none) {
    bool hears_its_user = false;
    each_delivery(*cell_, entity, [&](ChannelIndex channel, Delivery& delivery, const Letter& letter) {
      if (is_withheld(delivery) || !is_from(*letter.envelope, failure.user)) return;
      hears_its_user = true;
      if (!cell_->plan().channels[channel].is_session_event) verdict.suspects.push_back(&delivery);
    });
    if (!hears_its_user) return false;
    if (!verdict.suspects.empty()) {
      verdict.retry = Retry::without_its_user;
      for (Delivery* suspect : verdict.suspects) suspect->letter |= withheld_bit;
      verdict.suspicion.emplace(failure).cost = Cost::message;
      return true;
    }
  }
  // What the engine runs for it cannot be skipped, and a hook can reach it by its id all the same.
  if (!failure.system->call || cell_->exclusions.hides(*failure.system, entity)) return false;
  skip_system(failure, entity, verdict);
  return true;
}

void Verdicts::skip_system(Failure& failure, Location entity, Verdict& verdict) {
  verdict.retry = Retry::without_failing_systems;
  verdict.suspicion.reset();
  for (Delivery* suspect : std::exchange(verdict.suspects, {})) suspect->letter &= ~withheld_bit;
  each_delivery(*cell_, entity, [&](ChannelIndex channel, Delivery& delivery, const Letter&) {
    if (failure.system->reads(channel)) delivery.letter |= withheld_bit;
  });
  cell_->exclusions.entities[entity].skipped_systems.push_back(failure.system->index);
  failure.cost = Cost::system;
  verdict.failures.push_back(failure);
}

void Verdicts::pass_on_messages(Location entity, const Verdict& verdict) {
  const Channels& channels = cell_->plan().channels;
  const bool loses_tick = cell_->exclusions.entities[entity].loses_tick;
  const bool gets_another_try =
      user_of(*cell_, entity) && !has_lost_last_tick(*cell_, entity) && cell_->plan().is_base();
  each_delivery(*cell_, entity, [&](ChannelIndex channel, const Delivery& delivery, const Letter& letter) {
    if (!loses_tick && !is_withheld(delivery)) return;
    Envelope envelope = *letter.envelope;
    envelope.recipient = cell_->store.table(entity.table).rows().ids()[entity.row];
    const Letter unread{&envelope, letter.value, letter.area};
    if (channels[channel].is_session_event && gets_another_try && !is_withheld(delivery)) {
      cell_->outbox.now.parcel(channels, channel).add_copy(unread);
    } else if (channels[channel].unclaimed || !verdict.reported.contains(&delivery)) {
      cell_->outbox.leave_unclaimed(channels, channel, unread);
    }
  });
}

void Verdicts::carry_out() {
  std::vector<EntityId> lost;
  for (auto& [entity, verdict] : verdicts_) {
    const bool loses_tick = cell_->exclusions.entities[entity].loses_tick;
    if (loses_tick) {
      // A hook may have reached it by its id.
      restore_row(*cell_, entity);
      lost.push_back(verdict.failures.back().entity);
    }
    if ((loses_tick || verdict.retry == Retry::without_failing_systems) && user_of(*cell_, entity))
      cell_->failed_avatars.push_back(entity);
    pass_on_messages(entity, verdict);
    if (verdict.suspicion) verdict.failures.push_back(*verdict.suspicion);
    std::ranges::move(verdict.failures, std::back_inserter(cell_->failures));
  }
  const Channels& channels = cell_->plan().channels;
  for (std::size_t index = 0; index < channels.size() && !cell_failures_.empty(); ++index) {
    for (const Letter& letter : cell_->mail[index].own) {
      // A topic's message fails in as many cells as the layout has, which must not show in the world.
      if (channels[index].unclaimed && letter.envelope->route == Route::nearest_cell &&
          cell_->exclusions.letters.contains(letter.envelope))
        cell_->outbox.leave_unclaimed(channels, static_cast<ChannelIndex>(index), letter);
    }
  }
  std::ranges::move(cell_failures_, std::back_inserter(cell_->failures));
  cell_->exclusions = {};
  if (cell_->host) cell_->host->announce_anew(lost);
}

}  // namespace shardless
