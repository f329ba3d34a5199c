// The other side of `RemoteWorkers`.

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
      return encode(extent_of(world, decode<EntityId>(details)));
    case Order::search:
      return encode(search_ids(world, decode<IdSearch>(details)));
    case Order::look_up:
      return encode(look_up(world, decode<EntityId>(details)));
    default:
      throw InputError("damaged data: there is no such order");
  }
}

}  // namespace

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
