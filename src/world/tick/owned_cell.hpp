#pragma once

#include "world/exchange/ghost_sender.hpp"
#include "world/exchange/space_watch.hpp"

namespace shardless {

/// Where entities are handed over to.
struct CellAddress {
  WorkerIndex worker = 0;
  /// None for the worker's entities without a position.
  std::optional<CellKey> cell{};

  friend auto operator<=>(const CellAddress&, const CellAddress&) = default;
};

struct Handover {
  CellAddress to;
  Rows rows;
};

/// A cell as its worker runs it. Each worker also has one cell without space, for the entities without a
/// position.
struct OwnedCell {
  OwnedCell(const Environment& environment, const Layout& layout, const CellAddress& at,
            std::uint64_t cell_serial);

  CellKey key() const { return address.cell.value_or(CellKey{}); }

  CellAddress address;
  /// Zero for the cell without space.
  std::uint64_t serial;
  CellData data;
  GhostSender ghost_sender;
  SpaceWatch space_watch;

  std::vector<Handover> departures;
  std::vector<Rows> arrivals;
  std::vector<OutgoingGhosts> outgoing_ghosts;
  /// Whether its systems have run in this tick, and nothing has stopped the world.
  bool may_commit = false;
  Stamp departed = 0;
  Stamp published = 0;

  std::uint32_t age = 0;
  std::uint32_t ticks_empty = 0;
  /// What the last few ticks took.
  std::array<double, 3> seconds{};
  /// How many entities the last tick has sent to each other cell.
  std::vector<std::pair<CellKey, std::uint32_t>> handed_over;
};

}  // namespace shardless
