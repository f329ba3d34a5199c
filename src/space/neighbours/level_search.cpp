#include "space/neighbours/level_search.hpp"

#include <utility>

namespace shardless {
namespace {

/// Merges those from `first` and those from `middle` on, which are of one strip and each in order.
void merge_strip(const Chunks& chunks, std::uint32_t first, std::uint32_t middle, FoundList& found) {
  if (first == middle || middle == found.count) return;
  thread_local std::vector<Neighbour> later;
  later.clear();
  for (std::uint32_t index = middle; index < found.count; ++index) later.push_back(found[index]);
  for (std::uint32_t place = found.count; !later.empty(); later.pop_back()) {
    const Neighbour& next = later.back();
    const auto comes_after = [&](std::uint32_t index) {
      const float x = found.offset(0, index);
      return x != next.offset[0] ? x > next.offset[0] : chunks.id(found.entry(index)) > chunks.id(next.entry);
    };
    while (middle > first && comes_after(middle - 1)) found.set(--place, found[--middle]);
    found.set(--place, next);
  }
}

template <int Dimensions>
class LevelSearch {
 public:
  LevelSearch(const NeighbourIndex& index, const GridScale& scale, const SearchShape& shape, FoundList& found,
              SearchEnds& ends)
      : filter_(index.kernels().filters[Dimensions - 2]),
        scale_(scale),
        region_{shape.half_size, shape.radius * shape.radius, scale.unit()},
        shift_(shape.shift),
        found_(&found),
        ends_(&ends) {
    const double unit = scale.unit();
    for (std::size_t axis = 0; axis < Dimensions; ++axis) {
      // The margin covers the rounding of two coordinates and of a squared distance.
      const double extent = double{shape.half_size[axis]} + shape.radius + (4 * unit);
      below_[axis] = (shape.shift[axis] * unit) - extent;
      above_[axis] = (shape.shift[axis] * unit) + extent;
      if (axis == 0) half_width_ = scale.fixed(extent);
    }
  }

  /// All probes are listed first, so that no searcher's loads wait for another's branches.
  std::size_t in_grid(const Grid& grid, const Searchers& searchers) const {
    constexpr std::size_t enough_slots = 4096;
    std::array<Probe, 128> probes;  // NOLINT(*-member-init): only what is written is read
    std::size_t count = 0;
    std::size_t slots = 0;
    std::size_t filtered = 0;
    std::uint32_t searcher = 0;
    const std::uint32_t before = found_->count;
    for (; searcher < searchers.positions.size() && slots < enough_slots; ++searcher) {
      (*ends_)[searcher] = before;
      const Window window = window_of(searchers.positions[searcher]);
      const Grid::Stretch stretch = grid.stretch(window.low[0], window.high[0]);
      const Entry self = searchers.entry(searcher);
      each_strip(window, [&](const Strip& strip, bool is_in_window) {
        if (count == probes.size()) [[unlikely]]
          filter(grid, std::span{probes}.first(std::exchange(count, 0)),
                 slots - std::exchange(filtered, slots));
        const SlotRange range = grid.slots(strip, stretch);
        probes[count] = {window.centre, self, range, searcher};
        const std::uint32_t size = (range.last - range.first) * static_cast<std::uint32_t>(is_in_window);
        count += size != 0 ? 1 : 0;
        slots += size;
      });
    }
    filter(grid, std::span{probes}.first(count), slots - filtered);
    for (std::size_t later = 1; later < searcher; ++later)
      (*ends_)[later] = std::max((*ends_)[later], (*ends_)[later - 1]);
    return searcher;
  }

  [[gnu::noinline]] std::size_t in_tiers(const Chunks& chunks, const Level& level,
                                         const Searchers& searchers) const {
    FoundList& found = *found_;
    const Window window = window_of(searchers.positions.front());
    const auto in_strip = [&](const Grid* grid, const Strip& strip) {
      if (grid == nullptr) return;
      const Probe probe{window.centre, searchers.first,
                        grid->slots(strip, grid->stretch(window.low[0], window.high[0])), 0};
      if (probe.slots.first != probe.slots.last)
        filter(*grid, {&probe, 1}, probe.slots.last - probe.slots.first);
    };
    each_strip(window, [&](const Strip& strip, bool is_in_window) {
      if (!is_in_window) return;
      const std::uint32_t first = found.count;
      in_strip(level.settled.get(), strip);
      if (chunks.has_stale_entries())
        found.keep_if(
            first, [&](const Neighbour& other) { return chunks.is_settled(detail::chunk_of(other.entry)); });
      const std::uint32_t middle = found.count;
      in_strip(level.active.get(), strip);
      merge_strip(chunks, first, middle, found);
    });
    ends_->front() = found.count;
    return 1;
  }

 private:
  /// Along x in fixed point, and along y and z in strips.
  struct Window {
    std::array<std::uint32_t, 3> centre{};
    std::array<std::int64_t, 3> low{};
    std::array<std::int64_t, 3> high{};
  };

  [[gnu::always_inline]] Window window_of(const Position& position) const {
    Window window;
    const std::int64_t x = scale_.fixed(position.x) + shift_[0];
    window.centre[0] = static_cast<std::uint32_t>(x);
    window.low[0] = x - half_width_;
    window.high[0] = x + half_width_;
    for (std::size_t axis = 1; axis < Dimensions; ++axis) {
      const double coordinate = axis == 1 ? position.y : position.z;
      window.centre[axis] = static_cast<std::uint32_t>(scale_.fixed(coordinate) + shift_[axis]);
      window.low[axis] = scale_.strip(coordinate + below_[axis]);
      window.high[axis] = scale_.strip(coordinate + above_[axis]);
    }
    return window;
  }

  /// It may go beyond the window. Whether that has two strips along y or three is hard to predict.
  [[gnu::always_inline]] static void each_strip(const Window& window, const auto& visit) {
    const std::int64_t last = std::max(window.high[1], window.low[1] + 2);
    for (std::int64_t z = window.low[2]; z <= window.high[2]; ++z) {
      for (std::int64_t y = window.low[1]; y <= last; ++y) visit(Strip{z, y}, y <= window.high[1]);
    }
  }

  void filter(const Grid& grid, std::span<const Probe> probes, std::size_t slots) const {
    std::uint32_t* const out = found_->make_room(slots);
    found_->count = filter_(
        region_, {grid.words(), grid.stride(), probes, out, found_->stride, found_->count, ends_->data()});
  }

  Kernels::Filter filter_;
  GridScale scale_;
  Region region_;
  std::array<std::int32_t, 3> shift_;
  std::array<double, 3> below_{};
  std::array<double, 3> above_{};
  std::int64_t half_width_ = 0;
  FoundList* found_;
  SearchEnds* ends_;
};

template <int Dimensions>
std::size_t append_in(const NeighbourIndex& index, const Level& level, const Searchers& searchers,
                      const SearchShape& shape, FoundList& found, SearchEnds& ends) {
  const LevelSearch<Dimensions> search{index, level.scale, shape, found, ends};
  if (level.active && !level.settled) return search.in_grid(*level.active, searchers);
  if (level.settled && !level.active && !index.chunks().has_stale_entries())
    return search.in_grid(*level.settled, searchers);
  return search.in_tiers(index.chunks(), level, searchers);
}

}  // namespace

std::size_t append_around(const NeighbourIndex& index, const Level& level, const Searchers& searchers,
                          const SearchShape& shape, FoundList& found, SearchEnds& ends) {
  return index.dimensions() == 2 ? append_in<2>(index, level, searchers, shape, found, ends)
                                 : append_in<3>(index, level, searchers, shape, found, ends);
}

std::size_t count_beside(const Level& level, const Position& position) {
  const GridScale& scale = level.scale;
  const std::int64_t x = scale.fixed(position.x);
  const std::int64_t extent = scale.fixed(scale.radius());
  std::size_t count = 0;
  for (const Grid* grid : {level.active.get(), level.settled.get()}) {
    if (grid == nullptr) continue;
    const SlotRange slots = grid->slots(strip_of(scale, position), grid->stretch(x - extent, x + extent));
    count += slots.last - slots.first;
  }
  return count;
}

}  // namespace shardless
