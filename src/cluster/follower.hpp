#pragma once

#include "cluster/remote_gateway_link.hpp"
#include "cluster/wire/wire_link.hpp"
#include "persistence/storage/storage.hpp"

#include <shardless/world/world.hpp>

namespace shardless::cluster {

/// Runs one worker's share of a world as the first worker orders, until the wire is hung up. `shared` is null
/// if only the first worker has the storage open. Of `own`, only the threads and the SIMD count.
/// `begun_tick` is set at the start of each tick.
void follow(const Game& game, WireLink& link, const Placement& placement, const RunOptions& own,
            persistence::Storage* shared_storage, RemoteGatewayLink* gateway_link, std::uint64_t& begun_tick);

}  // namespace shardless::cluster
