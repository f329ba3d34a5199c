#pragma once

#include "cell/cell_data.hpp"

/// Undoing what systems have done, from the start-of-tick copies that a serving world keeps.
namespace shardless {

/// Puts the cell back to where it was before its systems ran.
void roll_back(CellData& cell);

/// Gives one entity the components that it had at the start of the tick.
void restore_row(CellData& cell, Location entity);

/// The values that systems can write in some rows of one table, at some point within the tick.
class RowBackup {
 public:
  RowBackup(const CellData& cell, Table& table, std::uint32_t first, std::uint32_t last);

  /// The rows are among its own.
  void restore(std::uint32_t first, std::uint32_t last) const;

 private:
  Table* table_;
  std::uint32_t first_;
  std::vector<std::pair<TypeIndex, Column>> copies_;
};

}  // namespace shardless
