#pragma once

#include "world/site.hpp"

namespace shardless {

/// Moves every entity that no longer belongs to the site into its `departures`.
void collect_departures(Site& site, const Layout& layout);

void absorb_arrivals(Site& site);

}  // namespace shardless
