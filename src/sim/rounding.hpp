#pragma once

#include "sim/cell_data.hpp"

namespace shardless {

/// Rounds what has changed since the last commit of `TableRole::rounded`: either positions, or all else.
/// Doing it twice changes nothing, since which rows it visits depends on the layout.
void round_predicted(CellData& cell, bool positions);

}  // namespace shardless
