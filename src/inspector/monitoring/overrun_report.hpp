#pragma once

#include <shardless/world/world.hpp>

namespace shardless::inspector {

/// Says where the last tick's time has gone, for the log. Call it on the thread that has run the tick, before
/// `Inspector::poll`. In a cluster it asks all workers.
std::string name_slowest(const World& world);

}  // namespace shardless::inspector
