#pragma once

#include "world/tick/owned_cell.hpp"

namespace shardless {

/// Moves every entity that no longer belongs to the cell into its `departures`.
void collect_departures(OwnedCell& cell, const Layout& layout);

void absorb_arrivals(OwnedCell& cell);

}  // namespace shardless
