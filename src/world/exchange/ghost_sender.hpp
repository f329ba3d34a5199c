#pragma once

#include "cell/cell_data.hpp"
#include "world/partition/layout.hpp"

namespace shardless {

struct OutgoingGhosts {
  CellKey to;
  std::uint32_t table;
  GhostBatch batch;
};

/// Works out which other cells need copies of one cell's entities, and sends only what they lack.
class GhostSender {
 public:
  GhostSender(CellData& cell, const Layout& layout, const CellKey& key, WorkerIndex worker);

  void update(std::vector<OutgoingGhosts>& out);

 private:
  struct Recipient {
    CellKey key;
    std::uint64_t serial;
  };
  struct TableBorder {
    /// For each chunk, the rows whose box leaves the cell.
    std::vector<std::vector<std::uint32_t>> chunks;
    std::vector<Recipient> recipients;
    /// Where the columns were that ghosts point into.
    std::vector<const void*> shared_columns;
  };

  bool find_border_rows(const Table& table, Stamp since);
  void distribute(const Table& table, bool rows_changed, std::vector<OutgoingGhosts>& out);

  CellData* cell_;
  const Layout* layout_;
  CellKey key_;
  WorkerIndex worker_;
  Box interior_;
  std::vector<TableBorder> tables_;
  Stamp updated_ = 0;
  std::uint64_t layout_version_ = 0;
};

}  // namespace shardless
