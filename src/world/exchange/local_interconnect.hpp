#pragma once

#include "world/exchange/interconnect.hpp"

#include <memory>

namespace shardless {

/// Connects workers in one process. Like a real network it holds batches back: until the reduction has
/// been read and, with a `shuffle` seed that is not zero, for a random while longer and out of order.
std::vector<std::unique_ptr<Interconnect>> make_local_interconnects(WorkerIndex workers,
                                                                    std::uint64_t shuffle);

}  // namespace shardless
