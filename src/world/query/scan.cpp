#include "world/query/scan.hpp"

#include "cell/spaces.hpp"
#include "world/scatter_gather.hpp"

namespace shardless {
namespace {

/// Maps the view onto its bins.
class Raster {
 public:
  explicit Raster(const Scan& scan)
      : origin_{scan.view.min[scan.across], scan.view.min[scan.up]},
        size_{scan.columns, scan.rows},
        scale_{size_ / (DVec2{scan.view.max[scan.across], scan.view.max[scan.up]} - origin_)} {}

  Bins bins_between(DVec2 low, DVec2 high) const {
    const auto first = bin_of(low);
    const auto sides = bin_of(high) - first + 1U;
    return {first.x, first.y, sides.x, sides.y, std::vector<std::uint32_t>(sides.x * sides.y)};
  }

  /// A function that counts a place, in the nearest of the bins if it is beside them. It holds copies, which
  /// the compiler can keep in registers.
  auto counter(Bins& bins) const {
    return [origin = origin_, scale = scale_, first = DVec2{bins.left, bins.bottom},
            last = DVec2{bins.columns - 1, bins.rows - 1},
            columns = static_cast<std::ptrdiff_t>(bins.columns), counts = bins.counts.data()](DVec2 place) {
      const DVec2 bin = glm::clamp(((place - origin) * scale) - first, DVec2{}, last);
      ++counts[(static_cast<std::ptrdiff_t>(bin.y) * columns) + static_cast<std::ptrdiff_t>(bin.x)];
    };
  }

 private:
  glm::uvec2 bin_of(DVec2 place) const {
    return glm::uvec2{glm::clamp((place - origin_) * scale_, DVec2{}, size_ - 1.0)};
  }

  DVec2 origin_;
  DVec2 size_;
  DVec2 scale_;
};

void add_bins(Bins& whole, const Bins& part) {
  for (std::uint32_t row = 0; row < part.rows; ++row) {
    const std::size_t start = ((part.bottom + row - whole.bottom) * whole.columns) + part.left - whole.left;
    for (std::uint32_t column = 0; column < part.columns; ++column)
      whole.counts[start + column] += part.counts[(row * part.columns) + column];
  }
}

void keep_largest_cells(std::vector<CellGauge>& cells) {
  if (cells.size() <= max_scanned_cells) return;
  std::ranges::stable_sort(cells, {}, [](const CellGauge& cell) { return cell.info.depth; });
  cells.resize(max_scanned_cells);
}

class Scanner {
 public:
  Scanner(const World& world, const Scan& scan)
      : world_(world),
        scan_(scan),
        plan_(WorldAccess::state(world).plan.layer_plan(scan.layer)),
        partition_(WorldAccess::state(world).workers().front()->state().layout.partition()),
        raster_(scan) {}

  ScanResult run() const {
    std::vector<const OwnedCell*> owned_cells = owned_cells_of(world_);
    std::erase_if(owned_cells, [&](const OwnedCell* cell) {
      return !cell->address.cell || !holds_space(cell->key()) || !in_view(region_of(*cell));
    });
    ScanResult found{.cells = cells(owned_cells)};
    std::size_t at_most = 0;
    for (const OwnedCell* cell : owned_cells) at_most += cell->data.store.size();
    if (at_most > scan_.limit) {
      count_in_bins(owned_cells, found);
      if (found.count > scan_.limit) return found;
      found.bins.reset();
    }
    found.count = 0;
    std::size_t room_for_ghosts = scan_.with_ghosts && scan_.layer == 0 ? scan_.limit : 0;
    for (const OwnedCell* cell : owned_cells) {
      list_entities(*cell, found);
      if (room_for_ghosts > 0) list_ghosts(*cell, found, room_for_ghosts);
    }
    return found;
  }

 private:
  DVec2 place_of(const Position& position) const { return {position[scan_.across], position[scan_.up]}; }

  /// Where its entities can stand.
  Box region_of(const OwnedCell& cell) const {
    const Box territory = partition_.territory(cell.key());
    const DVec3 margin{cell.data.plan().world.attachment_reach};
    return {territory.min - margin, territory.max + margin};
  }

  bool holds_space(const CellKey& key) const { return key.holds(group_of(scan_.space)); }

  bool in_view(const Box& box, int axes = 3) const {
    for (int axis = 0; axis < axes; ++axis) {
      if (box.max[axis] < scan_.view.min[axis] || box.min[axis] > scan_.view.max[axis]) return false;
    }
    return true;
  }

  bool shows(const ComponentSet& components) const {
    return components.has(position_component) && (!scan_.component || components.has(*scan_.component)) &&
           (plan_.is_base() || plan_.concerns(components));
  }

  void each_in_view(const Rows& rows, const auto& visit) const {
    constexpr std::array axes{&Position::x, &Position::y, &Position::z};
    const Position low = scan_.view.min;
    const Position high = scan_.view.max;
    const auto across = axes.at(scan_.across);
    const auto up = axes.at(scan_.up);
    const std::span<const Position> positions = positions_of(rows);
    const SlotRange all{0, static_cast<std::uint32_t>(positions.size())};
    each_space_run(spaces_of(rows), all, [&](EntityId space, SlotRange run) {
      if (space != scan_.space) return;
      for (std::uint32_t row = run.first; row < run.last; ++row) {
        const Position& at = positions[row];
        if (at.x >= low.x && at.x <= high.x && at.y >= low.y && at.y <= high.y && at.z >= low.z &&
            at.z <= high.z)
          visit(row, DVec2{at.*across, at.*up});
      }
    });
  }

  std::vector<CellGauge> cells(std::span<const OwnedCell* const> owned_cells) const {
    std::vector<CellGauge> found;
    if (scan_.layer != 0) found = WorldAccess::state(world_).layers[scan_.layer - 1]->last_run().cells;
    for (const OwnedCell* owned : scan_.layer == 0 ? owned_cells : owned_cells.first(0))
      found.push_back(CellGauge::of(*owned));
    std::erase_if(found, [&](const CellGauge& cell) {
      return !holds_space(cell.key.value()) || !in_view(cell.info.bounds, partition_.axes());
    });
    keep_largest_cells(found);
    return found;
  }

  void count_in_bins(std::span<const OwnedCell* const> owned_cells, ScanResult& found) const {
    DVec2 low{HUGE_VAL};
    DVec2 high{-HUGE_VAL};
    for (const OwnedCell* cell : owned_cells) {
      const Box region = region_of(*cell);
      low = glm::min(low, place_of(region.min));
      high = glm::max(high, place_of(region.max));
    }
    found.bins = raster_.bins_between(low, high);
    std::mutex adding;
    owned_cells.front()->data.environment.executor.for_each(owned_cells.size(), [&](std::size_t index) {
      const OwnedCell& cell = *owned_cells[index];
      if (cell.data.store.size() == 0) return;
      const Box region = region_of(cell);
      Bins bins = raster_.bins_between(place_of(region.min), place_of(region.max));
      const auto count_place = raster_.counter(bins);
      std::size_t count = 0;
      for (const auto& table : cell.data.store.tables()) {
        if (!shows(table->components())) continue;
        each_in_view(table->rows(), [&](std::uint32_t, DVec2 place) {
          count_place(place);
          ++count;
        });
      }
      const std::scoped_lock lock{adding};
      found.count += count;
      add_bins(*found.bins, bins);
    });
  }

  void list_entities(const OwnedCell& cell, ScanResult& found) const {
    for (const auto& table : cell.data.store.tables()) {
      if (!shows(table->components())) continue;
      const Rows& rows = table->rows();
      MapPoints points{scan_.layer == 0 ? cell.address.cell : std::nullopt,
                       {rows.slots().begin(), rows.slots().end()}};
      each_in_view(rows, [&](std::uint32_t row, DVec2 place) {
        points.ids.push_back(rows.ids()[row]);
        points.places.push_back(place);
      });
      found.count += points.ids.size();
      if (!points.ids.empty()) found.entities.push_back(std::move(points));
    }
  }

  void list_ghosts(const OwnedCell& cell, ScanResult& found, std::size_t& room) const {
    MapPoints& points = found.ghosts.emplace_back(MapPoints{cell.address.cell});
    for (const auto& [source, batch] : cell.data.ghosts.batches()) {
      if (!shows(batch->components) || !batch->rows.components().has(position_component)) continue;
      each_in_view(batch->rows, [&](std::uint32_t, DVec2 place) {
        if (points.places.size() < room) points.places.push_back(place);
      });
    }
    room -= points.places.size();
  }

  const World& world_;
  const Scan& scan_;
  const Plan& plan_;
  const Partition& partition_;
  Raster raster_;
};

}  // namespace

ScanResult scan_share(const World& world, const Scan& scan) { return Scanner{world, scan}.run(); }

ScanResult scan_world(const World& world, const Scan& scan) {
  std::vector<ScanResult> shares =
      scatter_gather(world, Order::scan, encode(scan), [&] { return scan_share(world, scan); });
  ScanResult whole;
  for (ScanResult& share : shares) {
    whole.count += share.count;
    std::ranges::move(share.cells, std::back_inserter(whole.cells));
    std::ranges::move(share.entities, std::back_inserter(whole.entities));
    std::ranges::move(share.ghosts, std::back_inserter(whole.ghosts));
  }
  keep_largest_cells(whole.cells);
  if (whole.count <= scan.limit) return whole;

  const Raster raster{scan};
  whole.bins = raster.bins_between(DVec2{-HUGE_VAL}, DVec2{HUGE_VAL});
  for (const ScanResult& share : shares) {
    if (share.bins) add_bins(*whole.bins, *share.bins);
  }
  for (const MapPoints& points : std::exchange(whole.entities, {})) {
    std::ranges::for_each(points.places, raster.counter(*whole.bins));
  }
  whole.ghosts.clear();
  return whole;
}

}  // namespace shardless
