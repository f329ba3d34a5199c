#pragma once

#include "sim/cell_data.hpp"

/// Undoing what systems have done, from the start-of-tick copies that a serving world keeps.
namespace shardless {

/// Puts the cell back to where it was before its systems ran.
void roll_back(CellData& cell);

/// Gives one entity the components that it had at the start of the tick.
void restore_row(CellData& cell, Location entity);

/// The values of one table that systems can write, at some point within the tick.
class TableCheckpoint {
 public:
  TableCheckpoint(const CellData& cell, Table& table);

  void restore(std::uint32_t first, std::uint32_t last) const;

 private:
  Table* table_;
  std::vector<std::pair<TypeIndex, Column>> copies_;
};

}  // namespace shardless
