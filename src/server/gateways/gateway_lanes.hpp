#pragma once

#include "cluster/wire/wire.hpp"

/// The lanes of the wire between a gateway and the workers.
namespace shardless::server {

/// From every worker.
inline constexpr cluster::Lane deltas_lane = 0;
/// To the first worker.
inline constexpr cluster::Lane uploads_lane = 1;
/// To the first worker: the last tick that the gateway has had in this epoch.
inline constexpr cluster::Lane progress_lane = 2;

}  // namespace shardless::server
