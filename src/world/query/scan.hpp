#pragma once

#include "world/tick/timings.hpp"

/// What a map of the world shows. Each worker reads only its cells that are in view.
namespace shardless {

class World;

inline constexpr std::size_t max_scanned_cells = 8192;

struct Scan {
  /// Endless along the third axis, unless it is a slice.
  Box view{};
  std::int32_t across = 0;
  std::int32_t up = 1;
  std::size_t layer = 0;
  std::optional<TypeIndex> component{};
  std::uint32_t columns = 1;
  std::uint32_t rows = 1;
  /// More entities than this are only counted in bins.
  std::size_t limit = 0;
  bool with_ghosts = false;
  EntityId space{};

  static void describe(auto& field) {
    field("view", &Scan::view);
    field("across", &Scan::across);
    field("up", &Scan::up);
    field("layer", &Scan::layer);
    field("component", &Scan::component);
    field("columns", &Scan::columns);
    field("rows", &Scan::rows);
    field("limit", &Scan::limit);
    field("with_ghosts", &Scan::with_ghosts);
    field("space", &Scan::space);
  }
};

/// Entities of one cell with the same components, or ghosts that one cell holds.
struct MapPoints {
  std::optional<CellKey> cell{};
  std::vector<TypeIndex> components{};
  std::vector<EntityId> ids{};
  /// Across and up.
  std::vector<DVec2> places{};

  static void describe(auto& field) {
    field("cell", &MapPoints::cell);
    field("components", &MapPoints::components);
    field("ids", &MapPoints::ids);
    field("places", &MapPoints::places);
  }
};

/// A rectangle of a scan's bins, row by row.
struct Bins {
  std::uint32_t left = 0;
  std::uint32_t bottom = 0;
  std::uint32_t columns = 0;
  std::uint32_t rows = 0;
  std::vector<std::uint32_t> counts{};

  static void describe(auto& field) {
    field("left", &Bins::left);
    field("bottom", &Bins::bottom);
    field("columns", &Bins::columns);
    field("rows", &Bins::rows);
    field("counts", &Bins::counts);
  }
};

struct ScanResult {
  std::size_t count = 0;
  std::vector<CellGauge> cells{};
  /// Either this, or the two lists.
  std::optional<Bins> bins{};
  std::vector<MapPoints> entities{};
  std::vector<MapPoints> ghosts{};

  static void describe(auto& field) {
    field("count", &ScanResult::count);
    field("cells", &ScanResult::cells);
    field("bins", &ScanResult::bins);
    field("entities", &ScanResult::entities);
    field("ghosts", &ScanResult::ghosts);
  }
};

/// Its bins are all of the scan's.
ScanResult scan_world(const World& world, const Scan& scan);
/// Of what is in this process, with only the bins that it needs.
ScanResult scan_share(const World& world, const Scan& scan);

}  // namespace shardless
