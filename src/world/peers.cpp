#include "world/peers.hpp"

#include "world/capture.hpp"
#include "world/gauges.hpp"
#include "world/lookup.hpp"
#include "world/scan.hpp"
#include "world/world_state.hpp"

namespace shardless {
namespace {

Bytes encode_entities(const auto& state, const Bytes& details) {
  ByteReader in{details};
  const Schema& schema = state.plan.components;
  const auto only = details.empty() ? std::nullopt : std::optional{decode_components(schema, in)};
  ByteWriter out;
  state.each_table([&](const Table& table) {
    if (table.size() == 0) return;
    if (!only) return table.rows().encode(out);
    Rows rows{schema, *only & table.components()};
    rows.append_copies(table.rows());
    rows.encode(out);
  });
  return out.take();
}

Bytes answer(const World& world, Order order, const Bytes& details) {
  const auto& state = WorldAccess::state(world);
  ByteWriter letters;
  const auto add = [&](ChannelIndex channel, const Letter& letter) {
    encode_letter(letters, state.plan.channels, channel, letter);
  };
  switch (order) {
    case Order::hash:
      return encode(world.state_hash());
    case Order::cells:
      return encode(state.cells(decode<std::size_t>(details)));
    case Order::entities:
      return encode_entities(state, details);
    case Order::letters:
      state.each_in_flight(decode<ChannelIndex>(details), add);
      return letters.take();
    case Order::gauges:
      return encode(read_gauges(world));
    case Order::scan:
      return encode(scan_share(world, decode<Scan>(details)));
    case Order::extent:
      return encode(extent_of(world));
    case Order::search:
      return encode(search_ids(world, decode<IdSearch>(details)));
    case Order::look_up:
      return encode(look_up(world, decode<EntityId>(details)));
    default:
      throw InputError("damaged data: there is no such order");
  }
}

}  // namespace

void Peers::step(const std::vector<WorldInput>& inputs) {
  entities_.reset();
  narrow_entities_.clear();
  in_flight_by_channel_.clear();
  link_->order(Order::step, encode(inputs));
}

std::vector<TickReport> Peers::reports() {
  std::vector<TickReport> reports;
  for (const Bytes& bytes : link_->collect({})) reports.push_back(decode<TickReport>(bytes));
  return reports;
}

std::vector<Bytes> Peers::ask(Order order, const Bytes& details) {
  link_->order(order, details);
  return link_->collect({});
}

StateHash Peers::hash() {
  StateHash total;
  for (const Bytes& bytes : ask(Order::hash)) total += StateHash::from_text(decode<std::string>(bytes));
  return total;
}

std::vector<CellInfo> Peers::cells(std::size_t layer) {
  std::vector<CellInfo> cells;
  for (const Bytes& bytes : ask(Order::cells, encode(layer)))
    std::ranges::copy(decode<std::vector<CellInfo>>(bytes), std::back_inserter(cells));
  return cells;
}

std::unique_ptr<Store> Peers::fetch_entities(const Bytes& details) {
  auto store = std::make_unique<Store>(plan_->components);
  for (const Bytes& bytes : ask(Order::entities, details)) {
    for (ByteReader in{bytes}; in.remaining() != 0;) {
      Rows rows = Rows::decode(plan_->components, in);
      store->insert(rows);
    }
  }
  return store;
}

const Store& Peers::entities() {
  if (!entities_) entities_ = fetch_entities({});
  return *entities_;
}

const Store& Peers::entities_with_only(const ComponentSet& components) {
  ByteWriter details;
  encode_components(details, components);
  std::unique_ptr<Store>& store = narrow_entities_[components];
  if (!store) store = fetch_entities(details.take());
  return *store;
}

void Peers::read_letters(std::span<const std::byte> bytes, Mailbag& into) const {
  for (ByteReader in{bytes}; in.remaining() != 0;) into.add_decoded(plan_->channels, in);
}

const Mailbag& Peers::in_flight(ChannelIndex channel) {
  const auto [entry, is_new] = in_flight_by_channel_.try_emplace(channel);
  if (is_new) {
    for (const Bytes& bytes : ask(Order::letters, encode(channel))) read_letters(bytes, entry->second);
  }
  return entry->second;
}

void obey(World& world, Order order, const Bytes& details) {
  auto& state = WorldAccess::state(world);
  if (order == Order::step) {
    for (const WorldInput& input : decode<std::vector<WorldInput>>(details)) world.submit(input);
    world.step();
  } else if (order == Order::stop_on_faults) {
    state.stop_on_faults();
  } else {
    state.seat.link->collect(answer(world, order, details));
  }
}

}  // namespace shardless
