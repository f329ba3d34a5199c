#include "cluster/wire/wire_link.hpp"

#include <shardless/detail/base/codec.hpp>

namespace shardless::cluster {

Interconnect& WireLink::interconnect(std::size_t layer) {
  return interconnects_.try_emplace(layer, *wire_, static_cast<Lane>(first_layer_lane + layer)).first->second;
}

void WireLink::pass_down(const Bytes& message) {
  for (WorkerIndex child = tree_.first_child; child < tree_.end_of_children; ++child)
    wire_->send(child, orders_lane, message);
}

void WireLink::order(Order order, const Bytes& details) { pass_down(encode(std::pair{order, details})); }

std::pair<Order, Bytes> WireLink::next_order() {
  const Bytes message = wire_->receive(orders_lane).bytes;
  pass_down(message);
  return decode<std::pair<Order, Bytes>>(message);
}

std::vector<Bytes> WireLink::collect(Bytes reply) {
  using Replies = std::map<WorkerIndex, Bytes>;
  Replies replies;
  // No child can reply twice meanwhile, since the next order waits for this.
  for (WorkerIndex left = tree_.children(); left > 0; --left)
    replies.merge(decode<Replies>(wire_->receive(replies_lane).bytes));
  std::vector<Bytes> in_order;
  if (self() == 0) {
    for (auto& [worker, bytes] : replies) in_order.push_back(std::move(bytes));
  } else {
    replies.emplace(self(), std::move(reply));
    wire_->send(ReductionTree::parent_of(self()), replies_lane, encode(replies));
  }
  return in_order;
}

}  // namespace shardless::cluster
