#include "cell/faults/fault_policy.hpp"

#include "cell/faults/avatars.hpp"
#include "cell/faults/rollback.hpp"
#include "cell/hook_runner.hpp"

#include <fmt/format.h>

namespace shardless {
namespace {

using Cost = Fault::Cost;

/// Calls `visit(channel, delivery, message)` for each message that the entity got, withheld or not.
void each_delivery(CellData& cell, Location entity, const auto& visit) {
  const Channels& channels = cell.plan().channels;
  for (const ChannelIndex channel : channels.indices()) {
    if (channels[channel].is_event() ||
        !channels[channel].claimed_by(cell.store.table(entity.table).components()))
      continue;
    for (Delivery& delivery : deliveries_to(cell, entity, channel))
      visit(channel, delivery, cell.mail[channel].messages[delivery.message & ~withheld_bit]);
  }
}

bool is_withheld(const Delivery& delivery) { return (delivery.message & withheld_bit) != 0; }

/// Null if it is not among them, or is withheld.
Delivery* find_message(const Mailbox& box, std::span<Delivery> deliveries, const Envelope* message) {
  const auto found = std::ranges::find_if(deliveries, [&](const Delivery& delivery) {
    return !is_withheld(delivery) && box.messages[delivery.message].envelope == message;
  });
  return found != deliveries.end() ? &*found : nullptr;
}

bool has_session_event(CellData& cell, Location entity) {
  bool found = false;
  each_delivery(cell, entity, [&](ChannelIndex channel, const Delivery&, const MessageRef&) {
    found = found || cell.plan().channels[channel].is_session_event;
  });
  return found;
}

/// Such a layer has its own copy already, and would get another.
bool is_read_by_layers(const Plan& plan, ChannelIndex channel) {
  return std::ranges::any_of(plan.layers,
                             [&](const auto& layer) { return !layer->channels[channel].claims.empty(); });
}

/// An entity's timers and notes to itself are part of its own state, so a lost tick only delays them. They
/// may be what it fails at, so not for long.
bool comes_again(const Envelope& envelope, EntityId entity, std::uint64_t tick) {
  constexpr std::uint64_t most_repeats = 3;
  return envelope.sender_kind == Sender::Kind::entity && envelope.sender == entity.value &&
         envelope.role == Envelope::Role::plain && envelope.reason == ReturnReason::none &&
         tick < envelope.sent + envelope.ticks + most_repeats;
}

}  // namespace

std::span<Delivery> deliveries_to(CellData& cell, Location entity, ChannelIndex channel) {
  auto& by_table = cell.mail[channel].by_table;
  if (entity.table >= by_table.size()) return {};
  return std::ranges::equal_range(by_table[entity.table], entity.row, {}, &Delivery::row);
}

bool FailedMessages::add(Failure& failure, const Envelope& message) {
  ++total_;
  failure.cost = Cost::message;
  if (message.sender_kind == Sender::Kind::user) failure.user = {message.sender};
  if (++counts_[{message.sender_kind, message.sender}] < max_failed_messages) return false;
  failure.problem = fmt::format("{} messages of one sender have failed, so its later ones are not tried: {}",
                                max_failed_messages, failure.problem);
  return true;
}

bool FaultPolicy::decide(std::vector<Failure>& failures) {
  // What went wrong for a source after its first failure may only follow from that.
  std::ranges::stable_sort(failures, {}, &Failure::ordinal);
  absl::flat_hash_set<std::pair<std::uint64_t, const Envelope*>> decided;
  for (Failure& failure : failures) {
    const bool is_first =
        decided.insert({failure.entity.value, failure.entity ? nullptr : failure.message}).second;
    if (!failure.is_fatal &&
        (!is_first || (failure.entity ? decide_for_entity(failure) : decide_for_cell_message(failure))))
      continue;
    std::swap(failure, failures.front());
    return false;
  }
  return true;
}

bool FaultPolicy::decide_for_cell_message(Failure& failure) {
  if (!cell_->exclusions.messages.insert(failure.message).second) return false;
  // Which messages share a cell depends on the layout, so here they are not counted.
  FailedMessages{}.add(failure, *failure.message);
  cell_failures_.push_back(failure);
  return true;
}

bool FaultPolicy::decide_for_entity(Failure& failure) {
  const std::optional<Location> entity = cell_->store.find(failure.entity);
  if (!entity) return false;
  Exclusions::OfEntity& excluded = cell_->exclusions.entities[*entity];
  if (excluded.loses_tick) return false;
  Decision& decision = decisions_[*entity];
  failure.user = user_of(*cell_, *entity).value_or(UserId{});
  if (blame_message(failure, *entity, decision)) return true;
  if (failure.cost == Cost::action) {
    // A message that waits in a component would otherwise cost its entity every tick to come.
    if (!std::exchange(excluded.drops_sends, true)) return true;
    failure.cost = Cost::tick;
  }
  if (retry_avatar(failure, *entity, decision)) return true;
  excluded.loses_tick = true;
  decision.suspicion.reset();
  decision.failures.push_back(failure);
  return true;
}

bool FaultPolicy::blame_message(Failure& failure, Location entity, Decision& decision) {
  const SystemPlan& system = *failure.system;
  for (const SystemPlan::Argument& argument : system.arguments) {
    if (argument.kind != detail::Parameter::Kind::inbox) continue;
    const InboxToSearch inbox{&system, entity, argument.channel};
    const std::span<Delivery> deliveries = deliveries_to(*cell_, entity, inbox.channel);
    if (cell_->plan().channels[inbox.channel].is_session_event) {
      // Its other readers must get it, or the avatar would stay for good, or its user be given a second.
      if (find_message(cell_->mail[inbox.channel], deliveries, failure.message) == nullptr) continue;
      skip_system(failure, entity, decision);
      return true;
    }
    if (!decide_for_message(failure, inbox, deliveries)) continue;
    if (decision.failed_messages.calls_for_search() && !system.exclusive) to_search_.push_back(inbox);
    return true;
  }
  return false;
}

bool FaultPolicy::decide_for_message(Failure& failure, const InboxToSearch& inbox,
                                     std::span<Delivery> among) {
  const Mailbox& box = cell_->mail[inbox.channel];
  Delivery* delivery = find_message(box, among, failure.message);
  if (delivery == nullptr) return false;
  Decision& decision = decisions_[inbox.entity];
  failure.user = user_of(*cell_, inbox.entity).value_or(UserId{});
  const bool is_over_limit = decision.failed_messages.add(failure, *failure.message);
  decision.reported.insert(delivery);
  decision.failures.push_back(failure);
  delivery->message |= withheld_bit;
  if (!is_over_limit) return true;
  // In canonical order, a sender's messages follow each other.
  const std::span<Delivery> all = deliveries_to(*cell_, inbox.entity, inbox.channel);
  for (Delivery& later : all.subspan(delivery - all.data())) {
    if (!have_one_sender(*box.messages[later.message & ~withheld_bit].envelope, *failure.message)) break;
    later.message |= withheld_bit;
  }
  return true;
}

std::vector<FaultPolicy::InboxToSearch> FaultPolicy::take_inboxes_to_search(const SystemPlan& system) {
  const auto taken =
      std::ranges::partition(to_search_, [&](const auto& inbox) { return inbox.system != &system; });
  std::vector<InboxToSearch> inboxes{taken.begin(), taken.end()};
  to_search_.erase(taken.begin(), taken.end());
  return inboxes;
}

bool FaultPolicy::retry_avatar(Failure& failure, Location entity, Decision& decision) {
  // A layer's run cannot get the event again later.
  if (!(cell_->plan().is_base() ? has_lost_last_tick(*cell_, entity) : has_session_event(*cell_, entity)))
    return false;
  if (decision.retry == Retry::none) {
    bool hears_its_user = false;
    each_delivery(*cell_, entity, [&](ChannelIndex channel, Delivery& delivery, const MessageRef& message) {
      if (is_withheld(delivery) || !is_from(*message.envelope, failure.user)) return;
      hears_its_user = true;
      if (!cell_->plan().channels[channel].is_session_event) decision.suspects.push_back(&delivery);
    });
    if (!hears_its_user) return false;
    if (!decision.suspects.empty()) {
      decision.retry = Retry::without_its_user;
      for (Delivery* suspect : decision.suspects) suspect->message |= withheld_bit;
      decision.suspicion.emplace(failure).cost = Cost::message;
      return true;
    }
  }
  const bool is_derivation =
      std::ranges::any_of(cell_->plan().hooks.derivations,
                          [&](const DerivationPlan& other) { return &other.system == failure.system; });
  // Nothing else that the engine runs for it can be skipped, and a hook can reach it by its id all the same.
  if (!(failure.system->call || is_derivation) || cell_->exclusions.hides(*failure.system, entity))
    return false;
  skip_system(failure, entity, decision);
  return true;
}

void FaultPolicy::skip_system(Failure& failure, Location entity, Decision& decision) {
  decision.retry = Retry::without_failing_systems;
  decision.suspicion.reset();
  for (Delivery* suspect : std::exchange(decision.suspects, {})) suspect->message &= ~withheld_bit;
  each_delivery(*cell_, entity, [&](ChannelIndex channel, Delivery& delivery, const MessageRef&) {
    if (failure.system->reads(channel) && !cell_->plan().channels[channel].is_session_event)
      delivery.message |= withheld_bit;
  });
  cell_->exclusions.entities[entity].skipped_systems.push_back(failure.system->index);
  failure.cost = Cost::system;
  decision.failures.push_back(failure);
}

void FaultPolicy::pass_on_messages(Location entity, const Decision& decision) {
  const Channels& channels = cell_->plan().channels;
  const bool loses_tick = cell_->exclusions.entities[entity].loses_tick;
  const bool runs_on = loses_tick && decision.failures.back().cost == Cost::tick && cell_->plan().is_base();
  const bool gets_another_try =
      user_of(*cell_, entity) && !has_lost_last_tick(*cell_, entity) && cell_->plan().is_base();
  each_delivery(*cell_, entity,
                [&](ChannelIndex channel, const Delivery& delivery, const MessageRef& message) {
                  if (!loses_tick && !is_withheld(delivery)) return;
                  Envelope envelope = *message.envelope;
                  envelope.recipient = cell_->store.table(entity.table).rows().ids()[entity.row];
                  const MessageRef unread{&envelope, message.value, message.area};
                  const bool is_repeated =
                      channels[channel].is_session_event
                          ? gets_another_try
                          : runs_on && !is_read_by_layers(cell_->plan(), channel) &&
                                comes_again(envelope, envelope.recipient, cell_->environment.tick());
                  if (is_repeated && !is_withheld(delivery)) {
                    cell_->outbox.now.buffer(channels, channel).add_copy(unread);
                  } else if (channels[channel].unclaimed || !decision.reported.contains(&delivery)) {
                    cell_->outbox.leave_unclaimed(channels, channel, unread);
                  }
                });
}

void FaultPolicy::apply() {
  std::vector<EntityId> lost;
  for (auto& [entity, decision] : decisions_) {
    const bool loses_tick = cell_->exclusions.entities[entity].loses_tick;
    if (loses_tick) {
      // A hook may have reached it by its id.
      restore_row(*cell_, entity);
      lost.push_back(decision.failures.back().entity);
    }
    if ((loses_tick || decision.retry == Retry::without_failing_systems) && user_of(*cell_, entity))
      cell_->failed_avatars.push_back(entity);
    pass_on_messages(entity, decision);
    if (decision.suspicion) decision.failures.push_back(*decision.suspicion);
    std::ranges::move(decision.failures, std::back_inserter(cell_->failures));
  }
  const Channels& channels = cell_->plan().channels;
  for (std::size_t index = 0; index < channels.size() && !cell_failures_.empty(); ++index) {
    for (const MessageRef& message : cell_->mail[index].own) {
      // A topic's message fails in as many cells as the layout has, which must not show in the world.
      if (channels[index].unclaimed && message.envelope->route == Route::nearest_cell &&
          cell_->exclusions.messages.contains(message.envelope))
        cell_->outbox.leave_unclaimed(channels, static_cast<ChannelIndex>(index), message);
    }
  }
  std::ranges::move(cell_failures_, std::back_inserter(cell_->failures));
  cell_->exclusions = {};
  if (cell_->hook_runner) cell_->hook_runner->announce_anew(lost);
}

}  // namespace shardless
