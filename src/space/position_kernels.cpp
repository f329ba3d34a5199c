// The functions of `domain.hpp` that go over many positions. Highway compiles this file once for each target,
// by including it again. Comparisons are exact, so the target shows in no result.
#include "space/domain.hpp"

#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | HWY_EMU128 | HWY_AVX2 | HWY_NEON))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/position_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardless::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> doubles;
constexpr std::size_t positions_at_once = hn::MaxLanes(doubles);
using Doubles = hn::Vec<decltype(doubles)>;

struct Coordinates {
  HWY_INLINE explicit Coordinates(const Position& first) { hn::LoadInterleaved3(doubles, &first.x, x, y, z); }

  Doubles x{};
  Doubles y{};
  Doubles z{};
};

void include_all(Box& box, std::span<const Position> positions) {
  std::size_t row = 0;
  if (positions.size() >= positions_at_once) {
    Coordinates least{positions.front()};
    Coordinates most = least;
    for (; row + positions_at_once <= positions.size(); row += positions_at_once) {
      const Coordinates next{positions[row]};
      for (const auto axis : {&Coordinates::x, &Coordinates::y, &Coordinates::z}) {
        least.*axis = hn::Min(least.*axis, next.*axis);
        most.*axis = hn::Max(most.*axis, next.*axis);
      }
    }
    std::array<Position, positions_at_once> lower;
    std::array<Position, positions_at_once> upper;
    hn::StoreInterleaved3(least.x, least.y, least.z, doubles, &lower.front().x);
    hn::StoreInterleaved3(most.x, most.y, most.z, doubles, &upper.front().x);
    for (std::size_t lane = 0; lane < positions_at_once; ++lane) include(box, {lower[lane], upper[lane]});
  }
  for (const Position& position : positions.subspan(row)) include(box, {position, position});
}

HWY_INLINE auto is_between(Doubles values, double least, double end) {
  return hn::And(hn::Ge(values, hn::Set(doubles, least)), hn::Lt(values, hn::Set(doubles, end)));
}

std::uint64_t find_outside(const Box& given, std::span<const Position> positions, int axes) {
  const Box box = given;
  std::uint64_t bits = 0;
  std::size_t row = 0;
  for (; row + positions_at_once <= positions.size(); row += positions_at_once) {
    const Coordinates next{positions[row]};
    auto is_inside =
        hn::And(is_between(next.x, box.min.x, box.max.x), is_between(next.y, box.min.y, box.max.y));
    if (axes == 3) is_inside = hn::And(is_inside, is_between(next.z, box.min.z, box.max.z));
    std::array<std::uint8_t, 8> mask{};
    hn::StoreMaskBits(doubles, is_inside, mask.data());
    bits |= std::uint64_t{mask.front() ^ ((1U << positions_at_once) - 1)} << row;
  }
  for (; row < positions.size(); ++row)
    bits |= std::uint64_t{inside(box, positions[row], axes) ? 0U : 1U} << row;
  return bits;
}

}  // namespace
}  // namespace shardless::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardless {

HWY_EXPORT(include_all);
HWY_EXPORT(find_outside);

void include(Box& box, std::span<const Position> positions) {
  HWY_DYNAMIC_DISPATCH(include_all)(box, positions);
}

std::uint64_t outside_bits(const Box& box, std::span<const Position> positions, int axes) {
  return HWY_DYNAMIC_DISPATCH(find_outside)(box, positions, axes);
}

}  // namespace shardless
#endif
