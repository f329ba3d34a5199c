#include "client/replica/replica.hpp"

#include "base/system/prefetch.hpp"
#include "protocol/packet_bytes.hpp"

namespace shardless::client_side {

using protocol::BitReader;
using protocol::Run;

namespace {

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
      decoding_schema_(DecodingSchema::of(schema)),
      extra_delay_(extra_delay_seconds * welcome.tick_hz),
      clock_(welcome.tick_hz),
      tick_(welcome.tick) {
  if (!(welcome.tick_hz > 0 && welcome.tick_hz < 1e9) || welcome.tick > INT64_MAX / 2)
    throw InputError("the server's clock makes no sense");
  components_.emplace(&detail::value_type<Position>, 0);
  for (const auto& component : own.definition().components)
    components_.emplace(component.type, protocol::find_type(schema.components, component.type->name));
}

const ReplicaEntity* Replica::find(EntityId id) const {
  const auto found = by_id_.find(id.value);
  return found != by_id_.end() ? found->second : nullptr;
}

std::vector<RemoteEntity> Replica::entities() const {
  std::vector<RemoteEntity> entities;
  for (const auto& [id, copy] : by_id_) entities.emplace_back(*this, *copy);
  std::ranges::sort(entities, {}, &RemoteEntity::id);
  return entities;
}

double Replica::smooth_tick(const ReplicaEntity* copy) const {
  const double now = clock_.ticks();
  return now - lag_.at(now) - (copy != nullptr ? copy->lag.at(now) : 1);
}

std::uint64_t Replica::skim(BitReader& section) {
  const auto tick = static_cast<std::uint64_t>(std::max<std::int64_t>(
      protocol::widen<protocol::tick_bits>(section.get(protocol::tick_bits), tick_), 0));
  if (tick > tick_) {
    clock_.hear(tick);
    // The one tick more covers a lost packet.
    lag_.aim(1 + (2.5 * clock_.jitter()) + extra_delay_, clock_.ticks());
  }
  tick_ = std::max(tick_, tick);
  return tick;
}

void Replica::remove(Holder& holder, Departure why, const EntityCallbacks& callbacks) {
  if (!holder.copy) return;
  if (callbacks.leave) callbacks.leave({*this, *holder.copy}, why);
  by_id_.erase(holder.copy->id.value);
  holder.copy.reset();
}

void Replica::clear(const EntityCallbacks& callbacks) {
  for (Holder& holder : handles_) remove(holder, Departure::reconnected, callbacks);
}

void Replica::fetch_for(const StateSection& section) const {
  const auto each_history = [&](const auto& visit) {
    for (const StateSection::Entry& entry : section.entries) {
      if (const ReplicaEntity* copy = handles_[entry.handle].copy.get())
        protocol::each_part(entry.parts, [&](unsigned part) { visit(copy->histories[part]); });
    }
  };
  for (const StateSection::Entry& entry : section.entries)
    fetch_ahead(handles_[entry.handle].copy.get(), sizeof(ReplicaEntity));
  each_history([](const ValueHistory& history) { fetch_ahead(&history); });
  each_history([](const ValueHistory& history) { history.fetch(); });
}

PartMask Replica::admit_entity(const StateSection::Entry& entry, std::uint64_t tick,
                               const EntityCallbacks& callbacks) {
  Holder& holder = handles_[entry.handle];
  if (holder.copy && holder.copy->id != entry.id) remove(holder, Departure::left_view, callbacks);
  if (!holder.copy) {
    if (by_id_.contains(entry.id.value)) throw InputError("damaged data: an entity has two handles");
    holder.copy = std::make_unique<ReplicaEntity>(ReplicaEntity{
        .id = entry.id, .histories = std::vector<ValueHistory>(decoding_schema_->layout.parts.size())});
    by_id_.emplace(entry.id.value, holder.copy.get());
  }
  holder.tick = tick;
  protocol::each_part(holder.copy->parts & ~entry.parts,
                      [&](unsigned part) { holder.copy->histories[part] = {}; });
  return std::exchange(holder.copy->parts, entry.parts) ^ entry.parts;
}

void Replica::take_entity(const StateSection::Entry& entry, std::uint64_t tick, Values values,
                          std::span<Bytes> blobs, const EntityCallbacks& callbacks) {
  PartMask changed = entry.run == Run::whole ? admit_entity(entry, tick, callbacks) : 0;
  ReplicaEntity* const copy = handles_[entry.handle].copy.get();
  if (copy == nullptr) return;
  const double forgotten = smooth_tick(copy) - static_cast<double>(entry.pace);
  protocol::each_part(entry.parts, [&](unsigned part) {
    const auto end =
        std::ranges::find_if(values, [&](const StateSection::Value& value) { return value.part != part; });
    const Values own{values.begin(), end};
    values = {end, values.end()};
    ValueHistory& history = copy->histories[part];
    if (((copy->parts >> part) & 1U) == 0 || tick <= history.tick()) return;
    const auto words =
        history.add(tick, decoding_schema_->reader.leaves_of(part), std::max(copy->pace, entry.pace));
    if (take_values(own, blobs, words, history)) changed |= PartMask{1} << part;
    history.forget_before(forgotten);
  });

  if (copy->tick == 0 || changed != 0) news_.emplace_back(copy->id, copy->tick == 0);
  if (changed != 0 || tick > copy->tick) copy->changed = changed;
  if (tick < copy->tick) return;
  copy->tick = tick;
  copy->pace = entry.pace;
  copy->lag.aim(static_cast<double>(entry.pace), clock_.ticks());
}

void Replica::apply(ByteView bytes, const EntityCallbacks& callbacks) {
  BitReader in{bytes};
  const std::uint64_t tick = skim(in);
  StateSection section;
  decoding_schema_->reader.read(in, tick, group_tables_, section);
  for (const StateSection::Entry& entry : section.entries) {
    if (entry.handle >= handles_.size()) handles_.resize(entry.handle + 1);
    fetch_ahead(&handles_[entry.handle]);
  }
  fetch_for(section);
  news_.clear();
  Values values{section.values};
  for (const StateSection::Entry& entry : section.entries) {
    const Values own = std::exchange(values, values.subspan(entry.value_count)).first(entry.value_count);
    Holder& holder = handles_[entry.handle];
    updates_ += entry.run >= Run::whole ? 1 : 0;
    if (tick <= holder.tick) continue;
    if (entry.run >= Run::whole) {
      take_entity(entry, tick, own, section.blobs, callbacks);
    } else {
      holder.tick = tick;
      remove(holder, entry.run == Run::left ? Departure::left_view : Departure::destroyed, callbacks);
    }
  }
  for (const auto& [id, is_new] : news_) {
    const Client::OnEntity& callback = is_new ? callbacks.enter : callbacks.change;
    if (const ReplicaEntity* copy = callback ? find(id) : nullptr) callback({*this, *copy});
  }
}

}  // namespace shardless::client_side
