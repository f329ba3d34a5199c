#pragma once

#include "cluster/companion.hpp"
#include "cluster/wire_link.hpp"
#include "storage/storage.hpp"

#include <shardless/world/world.hpp>

namespace shardless::cluster {

/// Runs one worker's share of a world as the first worker orders, until the wire is hung up. `shared` is null
/// if only the first worker has the storage open. Of `own`, only the threads and the SIMD count.
void follow(const Game& game, WireLink& link, const Seat& seat, const RunOptions& own,
            storage::Storage* shared, Companion* companion = nullptr);

}  // namespace shardless::cluster
