#include "client/replica.hpp"

#include "connection/wire.hpp"

namespace shardless::client {

using replicate::BitReader;
using replicate::Run;

namespace {

void drop_empty_parts(Copy& copy) {
  replicate::each_part(PartMask{copy.parts}, [&](unsigned part) {
    if (copy.histories[part].empty()) copy.parts &= ~(PartMask{1} << part);
  });
}

}  // namespace

Replica::Replica(const replicate::Welcome& welcome, const replicate::WireSchema& schema, const Protocol& own,
                 double extra_delay_seconds)
    : welcome_(welcome),
      layout_(schema.components),
      extra_delay_(extra_delay_seconds * welcome.tick_hz),
      clock_(welcome.tick_hz),
      tick_(welcome.tick) {
  if (!(welcome.tick_hz > 0 && welcome.tick_hz < 1e9) || welcome.tick > INT64_MAX / 2)
    throw InputError("the server's clock makes no sense");
  components_.emplace(&detail::value_type<Position>, 0);
  for (const auto& component : own.definition().components)
    components_.emplace(component.type, replicate::find_type(schema.components, component.type->name));
}

const Copy* Replica::find(EntityId id) const {
  const auto found = by_id_.find(id.value);
  return found != by_id_.end() ? found->second : nullptr;
}

std::vector<RemoteEntity> Replica::entities() const {
  std::vector<RemoteEntity> entities;
  for (const auto& [id, copy] : by_id_) entities.emplace_back(*this, *copy);
  std::ranges::sort(entities, {}, &RemoteEntity::id);
  return entities;
}

double Replica::smooth_tick(const Copy* copy) const {
  const double now = clock_.ticks();
  return now - lag_.at(now) - (copy != nullptr ? copy->lag.at(now) : 1);
}

std::uint64_t Replica::skim(BitReader& section) {
  const auto tick = static_cast<std::uint64_t>(std::max<std::int64_t>(
      connection::widen<replicate::tick_bits>(section.get(replicate::tick_bits), tick_), 0));
  if (tick > tick_) {
    clock_.hear(tick);
    // The one tick more covers a lost packet.
    lag_.aim(1 + (2.5 * clock_.jitter()) + extra_delay_, clock_.ticks());
  }
  tick_ = std::max(tick_, tick);
  return tick;
}

void Replica::remove(Seat& seat, Departure why, const EntityCallbacks& callbacks) {
  if (!seat.copy) return;
  if (callbacks.leave) callbacks.leave({*this, *seat.copy}, why);
  by_id_.erase(seat.copy->id.value);
  seat.copy.reset();
}

void Replica::clear(const EntityCallbacks& callbacks) {
  for (Seat& seat : seats_) remove(seat, Departure::reconnected, callbacks);
}

void Replica::read_forms(RunHeading& heading, BitReader& in) {
  heading.pace = in.get_count();
  heading.parts = in.get(static_cast<unsigned>(layout_.parts.size()));
  forms_.clear();
  replicate::each_part(heading.parts, [&](unsigned index) {
    const replicate::PartLayout::Part& part = layout_.parts[index];
    for (std::size_t place = 0; place < part.leaves.size(); ++place) {
      Form& form = forms_.emplace_back(Form{&layout_.leaf(part, place)});
      if (heading.run == Run::whole) continue;
      form.is_sent = in.get(1) != 0;
      const replicate::Word* word = form.leaf->word();
      if (form.is_sent && word != nullptr && word->has_deltas())
        form.width = static_cast<unsigned>(in.get(replicate::width_of(word->bits() - 1)));
    }
  });
}

bool Replica::read_part(const RunHeading& heading, std::span<const Form> forms, History* history,
                        std::uint64_t pace, BitReader& in) {
  const bool has_values = history != nullptr && !history->empty();
  words_.assign(forms.size(), 0);
  if (has_values) std::ranges::copy(history->latest(), words_.begin());
  bool has_changed = false;
  for (std::size_t place = 0; place < forms.size(); ++place) {
    const auto& [leaf, is_sent, width] = forms[place];
    if (!is_sent) continue;
    const std::uint64_t former = words_[place];
    if (const replicate::Word* word = leaf->word(); word == nullptr) {
      ByteWriter value;
      leaf->packer.unpack(in, value);
      words_[place] = content_hash(value.bytes());
      if (history != nullptr) history->blobs[place] = value.take();
    } else if (width == 0) {
      words_[place] = word->read(in);
    } else {
      const auto step = static_cast<std::uint64_t>(replicate::sign_extended(in.get(width) - former, width));
      words_[place] = replicate::low_bits(former + step, word->bits());
    }
    has_changed = has_changed || words_[place] != former;
  }
  if (history != nullptr) history->add(heading.tick, words_, pace);
  return history != nullptr && has_changed;
}

PartMask Replica::seat_entity(const RunHeading& heading, EntityId id, Seat& seat,
                              const EntityCallbacks& callbacks) {
  if (seat.copy && seat.copy->id != id) remove(seat, Departure::left_view, callbacks);
  if (!seat.copy) {
    if (by_id_.contains(id.value)) throw InputError("damaged data: an entity has two handles");
    seat.copy =
        std::make_unique<Copy>(Copy{.id = id, .histories = std::vector<History>(layout_.parts.size())});
    by_id_.emplace(id.value, seat.copy.get());
  }
  seat.tick = heading.tick;
  replicate::each_part(seat.copy->parts & ~heading.parts,
                       [&](unsigned part) { seat.copy->histories[part] = {}; });
  return std::exchange(seat.copy->parts, heading.parts) ^ heading.parts;
}

void Replica::read_entity(const RunHeading& heading, Seat& seat, BitReader& in,
                          const EntityCallbacks& callbacks) {
  ++updates_;
  const bool is_current = heading.tick > seat.tick;
  PartMask changed = 0;
  if (heading.run == Run::whole) {
    const EntityId id{in.get(64)};
    if (is_current) changed = seat_entity(heading, id, seat, callbacks);
  }
  Copy* const copy = is_current ? seat.copy.get() : nullptr;
  std::span<const Form> forms{forms_};
  replicate::each_part(heading.parts, [&](unsigned part) {
    const bool is_taken =
        copy != nullptr && ((copy->parts >> part) & 1U) != 0 && heading.tick > copy->histories[part].tick();
    History* const history = is_taken ? &copy->histories[part] : nullptr;
    const std::size_t leaves = layout_.parts[part].leaves.size();
    if (read_part(heading, forms.first(leaves), history, is_taken ? std::max(copy->pace, heading.pace) : 0,
                  in))
      changed |= PartMask{1} << part;
    if (is_taken) history->forget_before(smooth_tick(copy) - static_cast<double>(heading.pace));
    forms = forms.subspan(leaves);
  });
  if (copy == nullptr) return;

  if (copy->tick == 0 || changed != 0) news_.emplace_back(copy->id, copy->tick == 0);
  if (changed != 0 || heading.tick > copy->tick) copy->changed = changed;
  if (heading.tick < copy->tick) return;
  copy->tick = heading.tick;
  copy->pace = heading.pace;
  copy->lag.aim(static_cast<double>(heading.pace), clock_.ticks());
}

void Replica::read_seat(const RunHeading& heading, Seat& seat, BitReader& in,
                        const EntityCallbacks& callbacks) {
  if (heading.run < Run::whole) {
    if (heading.tick <= seat.tick) return;
    seat.tick = heading.tick;
    return remove(seat, heading.run == Run::left ? Departure::left_view : Departure::destroyed, callbacks);
  }
  try {
    read_entity(heading, seat, in, callbacks);
  } catch (const InputError&) {
    // The game can still read it, so it must have no part without values.
    if (seat.copy) drop_empty_parts(*seat.copy);
    if (seat.copy && seat.copy->tick == 0) remove(seat, Departure::left_view, {});
    throw;
  }
}

void Replica::apply(ByteView section, const EntityCallbacks& callbacks) {
  BitReader in{section};
  const std::uint64_t tick = skim(in);
  const auto handle_bits = static_cast<unsigned>(in.get(replicate::handle_width_bits));
  if (handle_bits == 0 || handle_bits >= replicate::width_of(replicate::max_in_view))
    throw InputError("damaged data: the handles have no sound width");
  news_.clear();
  while (in.remaining() >= replicate::run_kind_bits) {
    RunHeading heading{static_cast<Run>(in.get(replicate::run_kind_bits)), tick};
    if (heading.run == Run::end) break;
    if (heading.run > Run::update) throw InputError("damaged data: there is no such kind of run");
    if (heading.run >= Run::whole) read_forms(heading, in);
    for (std::uint64_t left = in.get_count(); left > 0; --left) {
      const std::uint64_t handle = in.get(handle_bits);
      if (handle >= seats_.size()) seats_.resize(handle + 1);
      read_seat(heading, seats_[handle], in, callbacks);
    }
  }
  for (const auto& [id, is_new] : news_) {
    const Client::OnEntity& callback = is_new ? callbacks.enter : callbacks.change;
    if (const Copy* copy = callback ? find(id) : nullptr) callback({*this, *copy});
  }
}

}  // namespace shardless::client
