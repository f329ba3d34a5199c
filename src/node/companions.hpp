#pragma once

#include "cluster/companion.hpp"

namespace shardless::node {

/// For `NodeOptions::companion`: it feeds the gateways straight from each worker, and takes their inputs on
/// the first.
std::function<std::unique_ptr<cluster::Companion>(const cluster::Companion::Ties&)> companions_of(
    const Game& game);

}  // namespace shardless::node
