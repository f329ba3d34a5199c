#include "world/tick/remote_workers.hpp"

namespace shardless {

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

}  // namespace shardless
