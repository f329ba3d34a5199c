#include "space/neighbour_index.hpp"

#include <atomic>
#include <numeric>

namespace shardless {
namespace {

std::uint64_t fresh_version() {
  static std::atomic<std::uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

EntitySpan one_row_of(const EntitySpan& span, std::uint32_t row, std::span<const ValueLayout> layouts) {
  EntitySpan single = span;
  single.points = {span.points.positions + row, span.points.ids + row, 1};
  if (span.boxes != nullptr) single.boxes += row;
  for (std::size_t value = 0; value < layouts.size(); ++value) {
    if (span.values[value] == nullptr) continue;
    single.values[value] = static_cast<const std::byte*>(span.values[value]) + (row * layouts[value].size);
  }
  return single;
}

const Grid* grid_at(const std::vector<Grid>& tier, std::size_t level) {
  return level < tier.size() && tier[level].size() != 0 ? &tier[level] : nullptr;
}

}  // namespace

NeighbourIndex::NeighbourIndex(const GridScale& scale, std::vector<ValueLayout> values)
    : scales_{scale},
      values_(std::move(values)),
      layout_{.dimensions = static_cast<std::uint32_t>(scale.dimensions())},
      version_(fresh_version()) {
  for (const ValueLayout& value : values_) layout_.value_words += value.words;
}

void NeighbourIndex::add_box_columns() {
  layout_.boxed = true;
  rebuild(Tier::active, {});
  rebuild(Tier::settled, {});
}

void NeighbourIndex::rebuild(Tier tier, std::span<const EntitySpan> spans) {
  version_ = fresh_version();
  const bool settling = tier == Tier::settled;
  if (settling) {
    removed_.assign(spans.size(), false);
    any_removed_ = false;
  }

  std::vector<std::vector<EntitySpan>> wide;
  const auto add_if_wide = [&](const Reach& box, const auto& make_span) {
    const std::uint32_t level = level_of(box, scales_.front());
    if (level == 0) return;
    if (wide.size() < level) wide.resize(level);
    wide[level - 1].push_back(make_span());
  };
  for (const EntitySpan& span : layout_.boxed ? spans : std::span<const EntitySpan>{}) {
    if (span.boxes == nullptr) add_if_wide(span.box(0), [&] { return span; });
    for (std::uint32_t row = 0; span.boxes != nullptr && row < span.points.count; ++row) {
      add_if_wide(span.box(row), [&] { return one_row_of(span, row, values_); });
    }
  }
  while (scales_.size() <= wide.size()) {
    scales_.emplace_back(scales_.back().dimensions(), scales_.back().reach() * level_ratio);
  }

  std::vector<Grid>& grids = settling ? settled_ : active_;
  grids.resize(spans.empty() ? 0 : wide.size() + 1);
  for (std::size_t level = 0; level < grids.size(); ++level) {
    grids[level].build(scales_[level], {.spans = level == 0 ? spans : wide[level - 1],
                                        .values = values_,
                                        .layout = layout_,
                                        .base = &scales_.front(),
                                        .tagged = settling});
  }
}

void NeighbourIndex::remove_settled(std::uint32_t settled_tag) {
  version_ = fresh_version();
  removed_[settled_tag] = true;
  any_removed_ = true;
}

void NeighbourIndex::merge_bucket(const Grid* active, const Grid& settled, const Bucket& bucket,
                                  std::vector<SlotRun>& runs) const {
  const auto append = [&](const Grid& grid, std::uint32_t slot) {
    const SlotRun run = grid.run({slot, slot + 1});
    if (!runs.empty() && runs.back().columns.words + runs.back().count == run.columns.words) {
      ++runs.back().count;
    } else {
      runs.push_back(run);
    }
  };
  SlotRange moving = active != nullptr ? active->slots(bucket, 1) : SlotRange{};
  const SlotRange still = settled.slots(bucket, 1);
  for (std::uint32_t slot = still.first; slot < still.last; ++slot) {
    if (removed_[settled.tag(slot)]) continue;
    while (moving.first < moving.last && active->id(moving.first) < settled.id(slot))
      append(*active, moving.first++);
    append(settled, slot);
  }
  while (moving.first < moving.last) append(*active, moving.first++);
}

std::uint32_t NeighbourIndex::occupancy(const Position& position) const {
  const Bucket bucket = scale(0).bucket_of(position);
  std::uint32_t count = 0;
  for (const Grid* grid : {grid_at(active_, 0), grid_at(settled_, 0)}) {
    if (grid != nullptr) count += grid->run(grid->slots(bucket, 1)).count;
  }
  return count;
}

void NeighbourIndex::collect(std::size_t level, const Bucket& centre, std::vector<SlotRun>& runs) const {
  const Grid* active = grid_at(active_, level);
  const Grid* settled = grid_at(settled_, level);
  const int layers = layout_.dimensions == 3 ? 1 : 0;
  for (std::int64_t z = centre.z - layers; z <= centre.z + layers; ++z) {
    for (std::int64_t y = centre.y - 1; y <= centre.y + 1; ++y) {
      const Bucket first{z, y, centre.x - 1};
      const SlotRun moving = active != nullptr ? active->run(active->slots(first, 3)) : SlotRun{};
      const SlotRun still = settled != nullptr ? settled->run(settled->slots(first, 3)) : SlotRun{};
      if (still.count == 0) {
        if (moving.count != 0) runs.push_back(moving);
      } else if (moving.count == 0 && !any_removed_) {
        runs.push_back(still);
      } else {
        for (std::int64_t x = first.x; x < first.x + 3; ++x) merge_bucket(active, *settled, {z, y, x}, runs);
      }
    }
  }
}

void NeighbourIndex::collect_id(std::size_t level, const Bucket& centre, std::uint64_t id,
                                std::vector<SlotRun>& runs) const {
  const auto search = [&](const Grid* grid, const Bucket& bucket, bool is_settled) {
    if (grid == nullptr) return;
    const SlotRange slots = grid->slots(bucket, 1);
    // A bucket is sorted by id.
    std::uint32_t slot = slots.first;
    for (std::uint32_t end = slots.last; slot < end;) {
      const std::uint32_t middle = std::midpoint(slot, end);
      grid->id(middle) < id ? slot = middle + 1 : end = middle;
    }
    for (; slot < slots.last && grid->id(slot) == id; ++slot) {
      if (!is_settled || !removed_[grid->tag(slot)]) runs.push_back(grid->run({slot, slot + 1}));
    }
  };
  const Grid* active = grid_at(active_, level);
  const Grid* settled = grid_at(settled_, level);
  const int layers = layout_.dimensions == 3 ? 1 : 0;
  for (std::int64_t z = centre.z - layers; z <= centre.z + layers; ++z) {
    for (std::int64_t y = centre.y - 1; y <= centre.y + 1; ++y) {
      for (std::int64_t x = centre.x - 1; x <= centre.x + 1; ++x) {
        search(settled, {z, y, x}, true);
        search(active, {z, y, x}, false);
      }
    }
  }
}

}  // namespace shardless
