#include "client/replica/replica.hpp"

#include "base/system/prefetch.hpp"
#include "protocol/packet_bytes.hpp"

#include <fmt/format.h>

namespace shardless::client_side {

using protocol::BitReader;
using protocol::Run;

namespace {

/// A handle is remembered after its entity has gone, so this bounds the memory that a server can take.
constexpr std::size_t max_handles = std::size_t{1} << 22U;

bool goes_with_its_space(EntityId id, PartMask parts, EntityId avatar) {
  return (parts & position_part) != 0 && id != avatar;
}

/// Returns whether a word has changed.
bool take_values(std::span<const StateSection::Value> values, std::span<Bytes> blobs,
                 std::span<std::uint64_t> words, ValueHistory& history) {
  bool has_changed = false;
  for (const auto& [bits, place, part, width, word_bits] : values) {
    const std::uint64_t former = words[place];
    if (word_bits == 0) {
      words[place] = content_hash(blobs[bits]);
      history.set_blob(place, std::move(blobs[bits]));
    } else if (width == 0) {
      words[place] = bits;
    } else {
      const auto step = static_cast<std::uint64_t>(protocol::sign_extended(bits - former, width));
      words[place] = protocol::low_bits(former + step, word_bits);
    }
    has_changed = has_changed || words[place] != former;
  }
  return has_changed;
}

}  // namespace

Replica::Replica(const protocol::Welcome& welcome, const protocol::WireSchema& schema, const Protocol& own,
                 double extra_delay_seconds)
    : welcome_(welcome),
      schema_(DecodingSchema::of(schema)),
      position_step_(schema.components.front().shape.packing.step),
      extra_delay_(extra_delay_seconds * welcome.tick_hz),
      clock_(welcome.tick_hz),
      tick_(welcome.tick) {
  if (!(welcome.tick_hz > 0 && welcome.tick_hz < 1e9) || welcome.tick > INT64_MAX / 2)
    throw InputError("the server's clock makes no sense");
  components_.emplace_back(&detail::value_type<Position>, 0);
  for (const auto& component : own.definition().components)
    components_.emplace_back(component.type, protocol::find_type(schema.components, component.type->name));
}

void Replica::set_time(Instant now) {
  clock_.set_time(now);
  update_network_tick();
  table_.tidy();
}

const ReplicaEntity* Replica::find(EntityId id) const {
  const auto row = table_.find(id);
  return row ? table_[*row].entity : nullptr;
}

std::vector<RemoteEntity> Replica::entities() const {
  std::vector<RemoteEntity> entities;
  entities.reserve(table_.in_order().size());
  for (const auto& [id, row] : table_.in_order()) entities.emplace_back(*this, row);
  return entities;
}

std::uint64_t Replica::take_tick(BitReader& section) {
  const auto tick = static_cast<std::uint64_t>(std::max<std::int64_t>(
      protocol::widen<protocol::tick_bits>(section.get(protocol::tick_bits), tick_), 0));
  if (tick > tick_) {
    clock_.hear(tick);
    // The one tick more covers a lost packet.
    delay_.set_target(1 + (2.5 * clock_.jitter()) + extra_delay_, clock_.ticks());
    update_network_tick();
  }
  tick_ = std::max(tick_, tick);
  return tick;
}

bool Replica::take_space(BitReader& section, std::uint64_t tick, EntityId avatar,
                         const EntityCallbacks& callbacks) {
  const std::optional<protocol::SpaceEntry> stated = read_space(section, tick);
  if (!stated || stated->tick <= space_.tick) return false;
  // Their departures may come later, or in another packet. Those that have come along enter again.
  for (HandleSlot* slot : occupied_slots()) {
    if (goes_with_its_space(slot->entity->id, slot->entity->parts, avatar))
      remove(*slot, Departure::left_view, callbacks);
  }
  return std::exchange(space_, *stated).space != stated->space;
}

void Replica::skim(BitReader& section, const EntityCallbacks& callbacks) {
  const std::uint64_t tick = take_tick(section);
  if (take_space(section, tick, {}, callbacks) && callbacks.space) callbacks.space(space());
}

void Replica::remove(HandleSlot& slot, Departure why, const EntityCallbacks& callbacks) {
  if (!slot.entity) return;
  if (callbacks.leave) callbacks.leave({*this, slot.entity->row}, why);
  table_.remove(*slot.entity);
  slot.entity.reset();
}

void Replica::clear(const EntityCallbacks& callbacks) {
  for (HandleSlot* slot : occupied_slots()) remove(*slot, Departure::reconnected, callbacks);
  if (std::exchange(space_, {}).space && callbacks.space) callbacks.space({});
}

std::vector<Replica::HandleSlot*> Replica::occupied_slots() {
  std::vector<std::uint32_t> handles;
  for (const auto& [handle, slot] : handles_) {
    if (slot.entity) handles.push_back(handle);
  }
  std::ranges::sort(handles);
  std::vector<HandleSlot*> slots;
  slots.reserve(handles.size());
  for (const std::uint32_t handle : handles) slots.push_back(&handles_.at(handle));
  return slots;
}

void Replica::prefetch_for(const StateSection& section) const {
  const auto each_entity = [&](const auto& visit) {
    for (const StateSection::Entry& entry : section.entries) {
      const auto found = handles_.find(entry.handle);
      if (found != handles_.end() && found->second.entity) visit(*found->second.entity, entry.parts);
    }
  };
  const auto each_history = [&](const auto& visit) {
    each_entity([&](const ReplicaEntity& entity, PartMask parts) {
      protocol::each_part(parts, [&](unsigned part) { visit(entity.histories[part]); });
    });
  };
  for (const StateSection::Entry& entry : section.entries) handles_.prefetch(entry.handle);
  each_entity([](const ReplicaEntity& entity, PartMask) { prefetch_memory(&entity, sizeof entity); });
  each_entity([&](const ReplicaEntity& entity, PartMask) {
    prefetch_memory(&table_[entity.row], sizeof(EntityTable::Row));
  });
  each_history([](const ValueHistory& history) { prefetch_memory(&history); });
  each_history([](const ValueHistory& history) { history.prefetch(); });
}

Replica::HandleSlot* Replica::slot_for(const StateSection::Entry& entry) {
  if (const auto found = handles_.find(entry.handle); found != handles_.end()) return &found->second;
  if (entry.run == Run::update) return nullptr;
  if (handles_.size() == max_handles)
    throw InputError(fmt::format("damaged data: the server has used over {} handles", max_handles));
  return &handles_[entry.handle];
}

void Replica::note_change(ReplicaEntity& entity, PartMask changed, std::uint64_t tick) {
  // Parts of different rates come as updates of their own.
  if (entity.event_section == sections_) {
    entity.changed |= changed;
    return;
  }
  if (changed != 0 || tick > entity.tick) entity.changed = changed;
  if (changed == 0 && entity.tick != 0) return;
  entity.event_section = sections_;
  events_.push_back({entity.id, entity.row, entity.tick == 0});
}

PartMask Replica::admit_entity(HandleSlot& slot, const StateSection::Entry& entry, std::uint64_t tick,
                               const EntityCallbacks& callbacks) {
  if (slot.entity && slot.entity->id != entry.id) remove(slot, Departure::left_view, callbacks);
  if (!slot.entity) {
    if (find(entry.id) != nullptr) throw InputError("damaged data: an entity has two handles");
    slot.entity = std::make_unique<ReplicaEntity>(
        ReplicaEntity{.id = entry.id, .histories = std::vector<ValueHistory>(schema_->layout.parts.size())});
    table_.add(*slot.entity);
  }
  slot.tick = tick;
  if (tick >= space_.tick) slot.entity->space = space();
  table_.forget(slot.entity->row, slot.entity->parts & ~entry.parts);
  protocol::each_part(slot.entity->parts & ~entry.parts,
                      [&](unsigned part) { slot.entity->histories[part] = {}; });
  return std::exchange(slot.entity->parts, entry.parts) ^ entry.parts;
}

void Replica::take_entity(HandleSlot& slot, const StateSection::Entry& entry, std::uint64_t tick,
                          Values values, std::span<Bytes> blobs, const EntityCallbacks& callbacks) {
  PartMask changed = entry.run == Run::whole ? admit_entity(slot, entry, tick, callbacks) : 0;
  ReplicaEntity* const entity = slot.entity.get();
  if (entity == nullptr) return;
  const auto interval = static_cast<double>(entry.interval);
  const std::uint64_t longer_interval = std::max(entity->interval, entry.interval);
  if (tick >= entity->tick) {
    entity->interval = entry.interval;
    entity->delay.set_target(interval, clock_.ticks(), network_tick_ - static_cast<double>(entity->tick));
  }
  const double delay = entity->delay.at(clock_.ticks());
  const double shown = network_tick_ - delay;
  // While the delay is too short, a part may have been drawn at rest for want of this update.
  const auto rested_until = static_cast<std::uint64_t>(delay < interval ? std::max(shown, 0.0) : 0);
  protocol::each_part(entry.parts, [&](unsigned part) {
    const auto end =
        std::ranges::find_if(values, [&](const StateSection::Value& value) { return value.part != part; });
    const Values own{values.begin(), end};
    values = {end, values.end()};
    ValueHistory& history = entity->histories[part];
    if (((entity->parts >> part) & 1U) == 0 || tick <= history.tick()) return;
    const bool is_first_in_space = history.tick() < space_.tick;
    history.forget_before(shown - interval);
    const auto words = history.add(tick, schema_->reader.leaves_of(part), longer_interval, rested_until);
    if (take_values(own, blobs, words, history)) changed |= PartMask{1} << part;
    if (!is_first_in_space) return;
    history.forget_before(HUGE_VAL);
    table_.forget(entity->row, PartMask{1} << part);
  });

  note_change(*entity, changed, tick);
  entity->tick = std::max(entity->tick, tick);
  table_.update(*entity, entry.parts);
}

void Replica::apply(ByteView bytes, const EntityCallbacks& callbacks, EntityId avatar) {
  BitReader in{bytes};
  const std::uint64_t tick = take_tick(in);
  if (avatar) last_avatar_ = avatar;
  const bool has_changed_space = take_space(in, tick, last_avatar_, callbacks);
  StateSection section;
  schema_->reader.read(in, tick, tile_tables_, section);
  prefetch_for(section);
  events_.clear();
  ++sections_;
  Values values{section.values};
  for (const StateSection::Entry& entry : section.entries) {
    const Values own = std::exchange(values, values.subspan(entry.value_count)).first(entry.value_count);
    HandleSlot* const slot = slot_for(entry);
    updates_ += entry.run >= Run::whole ? 1 : 0;
    if (slot == nullptr || tick <= slot->tick) continue;
    if (tick < space_.tick && entry.run == Run::whole && goes_with_its_space(entry.id, entry.parts, avatar))
      continue;
    if (entry.run >= Run::whole) {
      take_entity(*slot, entry, tick, own, section.blobs, callbacks);
    } else {
      slot->tick = tick;
      remove(*slot, entry.run == Run::left ? Departure::left_view : Departure::destroyed, callbacks);
    }
  }
  if (has_changed_space && callbacks.space) callbacks.space(space());
  for (const auto& [id, row, is_new] : events_) {
    const Client::OnEntity& callback = is_new ? callbacks.enter : callbacks.change;
    if (callback && table_[row].entity != nullptr && table_[row].id == id) callback({*this, row});
  }
}

}  // namespace shardless::client_side
