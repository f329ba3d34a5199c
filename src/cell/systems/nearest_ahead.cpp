// Finds the nearest neighbour for all rows of a table, with one row in each vector lane.

#include "cell/systems/bound_near.hpp"

#include <cstring>

namespace shardless::detail {
namespace {

template <class Number, std::size_t Lanes>
struct VectorOf {
  using Type [[gnu::vector_size(Lanes * 4)]] = Number;
};

/// A row stays open if it has a tie, or nothing in a radius that was cut short.
template <std::size_t Dimensions, std::size_t Lanes>
[[gnu::always_inline]] inline void nearest_in_lanes(const void* radius, const LaneGroup& group,
                                                    void* results) {
  using Floats = typename VectorOf<float, Lanes>::Type;
  using Words = typename VectorOf<std::uint32_t, Lanes>::Type;
  const NeighbourColumns candidates = group.candidates;
  Floats own[Dimensions];  // NOLINT(*-avoid-c-arrays): std::array would drop the vector attribute
  for (std::size_t axis = 0; axis < Dimensions; ++axis)
    std::memcpy(&own[axis], &group.offsets[axis], sizeof(Floats));
  Words selves;
  std::memcpy(&selves, &group.selves, sizeof selves);
  const Floats endless = Floats{} + HUGE_VALF;
  Floats least = endless;
  Floats second = endless;
  Words nearest{};
  for (std::uint32_t candidate = 0; candidate < candidates.count; ++candidate) {
    Floats squared{};
    for (std::size_t axis = 0; axis < Dimensions; ++axis) {
      const Floats offset = candidates.offset(axis, candidate) - own[axis];
      squared = axis == 0 ? offset * offset : squared + (offset * offset);
    }
    squared = selves == candidates.entry(candidate) ? endless : squared;
    const Floats farther = squared > least ? squared : least;
    second = farther < second ? farther : second;
    nearest = squared < least ? Words{} + candidate : nearest;
    least = squared < least ? squared : least;
  }
  const float asked = *static_cast<const float*>(radius);
  for (std::size_t lane = 0; lane < group.size; ++lane) {
    NearestAhead& result = static_cast<NearestAhead*>(results)[group.rows[lane]];
    if (least[lane] > group.radius_squared) {
      result = {{}, group.radius_squared == asked * asked};
      continue;
    }
    result = {{candidates.entry(nearest[lane])}, least[lane] != second[lane]};
    for (std::size_t axis = 0; axis < Dimensions; ++axis)
      result.neighbour.offset[axis] = candidates.offset(axis, nearest[lane]) - group.offsets[axis][lane];
  }
}

template <std::size_t Dimensions>
struct NearestSearch {
  template <std::size_t Lanes>
  [[gnu::always_inline]] static void run(const void* radius, const LaneGroup& group, void* results) {
    nearest_in_lanes<Dimensions, Lanes>(radius, group, results);
  }
  using Result = NearestAhead;
};

}  // namespace

const NearestAhead* nearest_ahead(SumMemo& memo, const NearState& near, Row row, float radius) {
  const LaneKernels* const kernels = BoundNear::of(near).index().dimensions() == 2
                                         ? &lane_kernels<NearestSearch<2>>
                                         : &lane_kernels<NearestSearch<3>>;
  return static_cast<const NearestAhead*>(sum_ahead(memo, {&near, radius, kernels, &radius, true}, row, {}));
}

}  // namespace shardless::detail
