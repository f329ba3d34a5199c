#include "world/tick/remote_workers.hpp"

#include "world/query/capture.hpp"
#include "world/query/gauges.hpp"
#include "world/query/lookup.hpp"
#include "world/query/scan.hpp"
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

Bytes respond(const World& world, Order order, const Bytes& details) {
  const auto& state = WorldAccess::state(world);
  ByteWriter messages;
  const auto add = [&](ChannelIndex channel, const MessageRef& message) {
    encode_message(messages, state.plan.channels, channel, message);
  };
  switch (order) {
    case Order::hash:
      return encode(world.state_hash());
    case Order::cells:
      return encode(state.cells(decode<std::size_t>(details)));
    case Order::entities:
      return encode_entities(state, details);
    case Order::messages:
      state.each_in_flight(decode<ChannelIndex>(details), add);
      return messages.take();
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

void RemoteWorkers::step(const std::vector<WorldInput>& inputs) {
  entities_.reset();
  narrow_entities_.clear();
  in_flight_by_channel_.clear();
  link_->order(Order::step, encode(inputs));
}

std::vector<TickReport> RemoteWorkers::reports() {
  std::vector<TickReport> reports;
  for (const Bytes& bytes : link_->collect({})) reports.push_back(decode<TickReport>(bytes));
  return reports;
}

std::vector<Bytes> RemoteWorkers::query(Order order, const Bytes& details) {
  link_->order(order, details);
  return link_->collect({});
}

StateHash RemoteWorkers::hash() {
  StateHash total;
  for (const Bytes& bytes : query(Order::hash)) total += StateHash::from_text(decode<std::string>(bytes));
  return total;
}

std::vector<CellInfo> RemoteWorkers::cells(std::size_t layer) {
  std::vector<CellInfo> cells;
  for (const Bytes& bytes : query(Order::cells, encode(layer)))
    std::ranges::copy(decode<std::vector<CellInfo>>(bytes), std::back_inserter(cells));
  return cells;
}

std::unique_ptr<Store> RemoteWorkers::fetch_entities(const Bytes& details) {
  auto store = std::make_unique<Store>(plan_->components);
  for (const Bytes& bytes : query(Order::entities, details)) {
    for (ByteReader in{bytes}; in.remaining() != 0;) {
      Rows rows = Rows::decode(plan_->components, in);
      store->insert(rows);
    }
  }
  return store;
}

const Store& RemoteWorkers::entities() {
  if (!entities_) entities_ = fetch_entities({});
  return *entities_;
}

const Store& RemoteWorkers::entities_with_only(const ComponentSet& components) {
  ByteWriter details;
  encode_components(details, components);
  std::unique_ptr<Store>& store = narrow_entities_[components];
  if (!store) store = fetch_entities(details.take());
  return *store;
}

void RemoteWorkers::read_messages(std::span<const std::byte> bytes, MessageBuffers& into) const {
  for (ByteReader in{bytes}; in.remaining() != 0;) into.add_decoded(plan_->channels, in);
}

const MessageBuffers& RemoteWorkers::in_flight(ChannelIndex channel) {
  const auto [entry, is_new] = in_flight_by_channel_.try_emplace(channel);
  if (is_new) {
    for (const Bytes& bytes : query(Order::messages, encode(channel))) read_messages(bytes, entry->second);
  }
  return entry->second;
}

void WorldAccess::execute(World& world, Order order, const Bytes& details) {
  auto& state = WorldAccess::state(world);
  if (order == Order::step) {
    for (const WorldInput& input : decode<std::vector<WorldInput>>(details)) world.submit(input);
    world.step();
  } else if (order == Order::stop_on_faults) {
    state.stop_on_faults();
  } else {
    state.placement.link->collect(respond(world, order, details));
  }
}

}  // namespace shardless
