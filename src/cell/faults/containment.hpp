#pragma once

#include "cell/cell_data.hpp"

namespace shardless {

/// Runs the cell's tick again, without the entities and messages that fail, until none does. What those did
/// is thus gone without a trace, and a tick with no fault pays nothing for that. `failures` are those of the
/// first try. Returns false if one cannot be contained, and leaves it in the cell's failures.
bool contain(CellData& cell, std::vector<Failure> failures);

}  // namespace shardless
