#pragma once

#include "space/slot_range.hpp"

#include <shardless/core/position.hpp>
#include <shardless/core/space.hpp>

#include <span>
#include <vector>

namespace shardless {

/// A column of `InSpace` is null where all rows are in the open world.
inline EntityId space_at(const InSpace* spaces, std::size_t row) {
  return spaces != nullptr ? spaces[row].space : EntityId{};
}

/// Calls `visit(space, rows)` for each stretch of the rows that is in one space.
void each_space_run(const InSpace* spaces, SlotRange rows, const auto& visit) {
  while (rows.first < rows.last) {
    const EntityId space = space_at(spaces, rows.first);
    std::uint32_t end = spaces != nullptr ? rows.first + 1 : rows.last;
    while (end < rows.last && spaces[end].space == space) ++end;
    visit(space, SlotRange{rows.first, end});
    rows.first = end;
  }
}

/// The rows of one space, in order.
struct SpaceRows {
  EntityId space;
  std::uint32_t count = 0;
  std::vector<SlotRange> runs{};

  /// Replaces what the two lists held with each of its rows, and that row's position among `all`.
  void gather(std::span<const Position> all, std::vector<std::uint32_t>& rows,
              std::vector<Position>& positions) const;
};

/// In the order in which the spaces first occur.
std::vector<SpaceRows> rows_by_space(const InSpace* spaces, std::uint32_t count);

}  // namespace shardless
