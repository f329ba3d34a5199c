#pragma once

#include "cluster/node_options.hpp"
#include "nats/broker.hpp"

namespace shardless::cluster {

/// Takes part in a cluster on NATS, as a worker and at times as the coordinator, until the run ends. Returns
/// none if this process has left a world that goes on. Throws `InputError` if it is refused, and any other
/// error for a failure of its own, which the others survive.
std::optional<Outcome> run_node(const Game& game, const NodeOptions& options, nats::Broker& broker,
                                Clock& clock, const CoordinatorLoop& loop);

}  // namespace shardless::cluster
