#pragma once

#include "cell/cell_data.hpp"

namespace shardless {

/// Now and then, puts rows that lie close in space close in memory, so that one search finds in the cache
/// what the last one has read. No result depends on it.
void order_rows(CellData& cell);

}  // namespace shardless
