#include "sim/recall.hpp"

#include <set>

namespace shardless {
namespace {

void take_back(CellData& cell, const std::set<EntityId>& failed, Mailbag& bag) {
  const Channels& channels = cell.plan().channels;
  auto& answered = cell.outbox.answered;
  std::exchange(bag, {}).each([&](ChannelIndex channel, const Letter& letter) {
    const Envelope& envelope = *letter.envelope;
    // The rest is what this cell passes on from earlier ticks.
    const bool is_new = !channels[channel].channel.unclaimed && envelope.reason != ReturnReason::inbox_full;
    if (!is_new || envelope.sender_kind != Sender::Kind::entity || !failed.contains({envelope.sender})) {
      bag.parcel(channels, channel).add_copy(letter);
    } else if (envelope.answers_request()) {
      answered.erase(
          std::ranges::find(answered, std::pair{EntityId{envelope.target}, RequestId{envelope.request}}));
    }
  });
}

void give_up_inbox(CellData& cell, EntityId entity, Location location) {
  const Channels& channels = cell.plan().channels;
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    const ChannelPlan& plan = channels[channel];
    const Mailbox& box = cell.mail[channel];
    if (!plan.unclaimed || location.table >= box.by_table.size() ||
        !plan.claimed_by(cell.store.table(location.table).components()))
      continue;
    for (const Delivery& delivery :
         std::ranges::equal_range(box.by_table[location.table], location.row, {}, &Delivery::row)) {
      const Letter& letter = box.letters[delivery.letter];
      Envelope envelope = *letter.envelope;
      envelope.recipient = entity;
      cell.outbox.now.parcel(channels, *plan.unclaimed).add_copy({&envelope, letter.value, letter.area});
    }
  }
}

}  // namespace

void recall_messages_of_failed(CellData& cell) {
  if (cell.failures.empty()) return;
  std::set<EntityId> failed;
  for (const Failure& failure : cell.failures) failed.insert(failure.entity);
  for (Mailbag* bag : {&cell.outbox.now, &cell.outbox.delayed, &cell.outbox.timeouts})
    take_back(cell, failed, *bag);
  for (const EntityId entity : failed) {
    if (const auto location = cell.store.find(entity)) give_up_inbox(cell, entity, *location);
  }
}

}  // namespace shardless
