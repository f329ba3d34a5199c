#include "cell/faults/avatars.hpp"

namespace shardless {

bool has_lost_tick_tag(const CellData& cell, std::uint32_t table) {
  const auto mark = cell.plan().faults.lost_tick_component;
  return mark && cell.store.table(table).components().has(*mark);
}

std::optional<UserId> user_of(const CellData& cell, Location entity) {
  const Column* avatars = cell.store.table(entity.table).rows().find(avatar_component);
  return avatars != nullptr ? std::optional{avatars->as<Avatar>()[entity.row].user} : std::nullopt;
}

bool has_lost_last_tick(const CellData& cell, Location entity) {
  return cell.plan().is_base() && has_lost_tick_tag(cell, entity.table) && user_of(cell, entity);
}

void set_aside_late(const CellData& cell, Location entity, std::vector<Change>& changes) {
  changes.push_back({entity, 0, Change::Kind::add, set_aside_component});
  if (const auto mark = cell.plan().faults.lost_tick_component; mark && user_of(cell, entity))
    changes.push_back({entity, 1, Change::Kind::add, *mark});
}

bool wake_avatar(CellData& cell, Location entity, ChannelIndex channel, const MessageRef& message) {
  const Plan& plan = cell.plan();
  const Table& table = cell.store.table(entity.table);
  if (!table.components().has(set_aside_component)) return false;
  const auto user = user_of(cell, entity);
  if (!user || !is_from(*message.envelope, *user)) return false;
  // An avatar that is set aside again at once would otherwise gather messages for ever.
  const std::uint64_t longest_wait = 2 + (plan.is_base() ? 0 : plan.layer.options.every);
  if (cell.environment.tick() - message.envelope->sent >= longest_wait) return false;
  const ChannelPlan& kind = plan.channels[channel];
  // A game that names the tag decides for itself, and so does one that has added it.
  if (!kind.ends_session && (plan.faults.names_set_aside || !has_lost_tick_tag(cell, entity.table)))
    return false;
  ComponentSet awake = table.components();
  awake.remove(set_aside_component);
  if (!plan.is_claimed_in_any_layer(channel, awake)) return false;

  Envelope envelope = *message.envelope;
  envelope.recipient = table.rows().ids()[entity.row];
  // The other layers have had their copies of one that has got as far as this layer.
  MessageBuffers& again = plan.is_base() ? cell.outbox.now : cell.outbox.for_layer(plan.number - 1);
  again.buffer(plan.channels, channel).add_copy({&envelope, message.value, message.area});
  cell.woken_avatars.push_back(entity);
  return true;
}

void bring_back_woken(CellData& cell, std::vector<Change>& changes) {
  for (const Location avatar : std::exchange(cell.woken_avatars, {})) {
    // Whatever made it fail may do so again.
    changes.push_back(
        {avatar, UINT64_MAX - 1, Change::Kind::add, cell.plan().faults.lost_tick_component.value()});
    changes.push_back({avatar, UINT64_MAX, Change::Kind::remove, set_aside_component});
  }
}

void update_avatars(CellData& cell, std::vector<Change>& changes) {
  const auto mark = cell.plan().faults.lost_tick_component;
  const std::vector<Location> failed = std::exchange(cell.failed_avatars, {});
  if (!mark) return;
  bring_back_woken(cell, changes);
  for (const Location avatar : failed) changes.push_back({avatar, UINT64_MAX, Change::Kind::add, *mark});
  for (const auto& table : cell.store.tables()) {
    if (!has_lost_tick_tag(cell, table->index()) || table->components().has(set_aside_component)) continue;
    for (Location avatar{table->index(), 0}; avatar.row < table->size(); ++avatar.row) {
      if (!std::ranges::binary_search(failed, avatar))
        changes.push_back({avatar, UINT64_MAX, Change::Kind::remove, *mark});
    }
  }
}

}  // namespace shardless
