#pragma once

#include "cell/cell_data.hpp"

namespace shardless {

/// Gives each entity whose components changed after `since` the centre or box that follows from them. If that
/// is no valid one, the entity keeps what it had and is set aside.
void derive(CellData& cell, TypeIndex result, Stamp since);

/// The failures that deriving from what the systems have written would meet. It changes nothing.
std::vector<Failure> try_derivations(CellData& cell);

}  // namespace shardless
