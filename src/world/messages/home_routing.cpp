#include "world/messages/home_routing.hpp"

namespace shardless {
namespace {

/// The worker that must see the message before the second round, which may be this one.
WorkerIndex home_of(const WorkerState& worker, const ChannelPlan& plan, const Envelope& envelope) {
  const RouteTarget destination = route_target_of(plan, envelope);
  if (destination.route == Route::entity &&
      worker.messaging.directory.owned_cell_of({destination.target}) == nullptr)
    return worker.layout.owner(EntityId{destination.target});
  if (destination.is_subscribed_to() && !worker.environment.plan.may_reach_cells(plan, destination.route))
    return worker.layout.owner(EntityId{destination.key()});
  return worker.self;
}

}  // namespace

void send_to_homes(WorkerState& worker, RoutedMessages& routed, RecordKind kind) {
  if (worker.layout.workers() == 1) return;
  const Channels& channels = worker.environment.plan.channels;
  routed.sent_home.clear();
  for (const MessageBuffer& buffer : routed.messages.buffers()) {
    std::vector<bool>& sent = routed.sent_home.emplace_back(buffer.size());
    for (std::uint32_t index = 0; index < buffer.size(); ++index) {
      const WorkerIndex home = home_of(worker, channels[buffer.channel()], *buffer[index].envelope);
      if (home == worker.self) continue;
      encode_message(worker.round.batch_for(home, kind), channels, buffer.channel(), buffer[index]);
      sent[index] = true;
    }
  }
}

void receive_at_home(const WorkerState& worker, RoutedMessages& routed, RecordKind kind) {
  worker.round.each_record(kind, [&](ByteReader& in, WorkerIndex from) {
    routed.relayed[from].add_decoded(worker.environment.plan.channels, in);
  });
}

}  // namespace shardless
