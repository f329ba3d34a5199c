// Highway compiles this file once for each target, by including it again.
#include "gateway/interest/seat_kernels.hpp"

#include <cmath>

#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | HWY_EMU128 | HWY_AVX2 | HWY_AVX3 | HWY_NEON))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gateway/interest/seat_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardless::gateway::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> doubles;
constexpr unsigned lanes = hn::MaxLanes(doubles);
using Doubles = hn::Vec<decltype(doubles)>;

template <class Tag>
HWY_INLINE std::uint64_t bits_of(Tag tag, hn::Mask<Tag> mask) {
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(tag, mask, bits.data());
  return bits.front();
}

struct Offsets {
  HWY_INLINE Offsets(const SeatPositions& seats, const Metric& metric, unsigned first)
      : x(along(seats, metric, first, 0)),
        y(along(seats, metric, first, 1)),
        z(metric.has_height ? along(seats, metric, first, 2) : hn::Zero(doubles)) {}

  static HWY_INLINE Doubles along(const SeatPositions& seats, const Metric& metric, unsigned first,
                                  unsigned axis) {
    const Doubles way = hn::LoadU(doubles, seats.axes[axis] + first) - hn::Set(doubles, metric.from[axis]);
    if (!metric.wraps) return way;
    return way - (hn::Set(doubles, metric.wrap_sides[axis]) *
                  hn::Round(way * hn::Set(doubles, metric.wraps_per_unit[axis])));
  }
  HWY_INLINE Doubles squared() const { return (x * x) + (y * y) + (z * z); }

  Doubles x;
  Doubles y;
  Doubles z;
};

std::uint64_t in_ring(const SeatPositions& seats, const Metric& metric, double inner, double outer) {
  std::uint64_t bits = 0;
  for (unsigned first = 0; first < seats.count; first += lanes) {
    const Doubles squared = Offsets{seats, metric, first}.squared();
    bits |= bits_of(doubles, hn::And(squared > hn::Set(doubles, inner), squared <= hn::Set(doubles, outer)))
            << first;
  }
  return bits;
}

std::uint64_t in_box(const SeatPositions& seats, const Metric& metric, const Metric::Vector& half_sides,
                     double margin) {
  std::uint64_t bits = 0;
  for (unsigned first = 0; first < seats.count; first += lanes) {
    const Offsets way{seats, metric, first};
    const Doubles beyond = hn::Max(hn::Max(hn::Abs(way.x) - hn::Set(doubles, half_sides[0]),
                                           hn::Abs(way.y) - hn::Set(doubles, half_sides[1])),
                                   hn::Abs(way.z) - hn::Set(doubles, half_sides[2]));
    bits |= bits_of(doubles, beyond <= hn::Set(doubles, margin)) << first;
  }
  return bits;
}

std::uint64_t in_cone(const SeatPositions& seats, const Metric& metric, const Metric::Vector& direction,
                      double cosine, double squared_radius) {
  // Squares that keep their signs spare a root.
  const Doubles squared_cosine = hn::Set(doubles, cosine * std::abs(cosine));
  std::uint64_t bits = 0;
  for (unsigned first = 0; first < seats.count; first += lanes) {
    const Offsets way{seats, metric, first};
    const Doubles squared = way.squared();
    const Doubles ahead = (way.x * hn::Set(doubles, direction[0])) +
                          (way.y * hn::Set(doubles, direction[1])) + (way.z * hn::Set(doubles, direction[2]));
    bits |= bits_of(doubles, hn::And(squared <= hn::Set(doubles, squared_radius),
                                     ahead * hn::Abs(ahead) >= squared * squared_cosine))
            << first;
  }
  return bits;
}

void squared_distances(const SeatPositions& seats, const Metric& metric, double* out) {
  for (unsigned first = 0; first < seats.count; first += lanes)
    hn::StoreU(Offsets{seats, metric, first}.squared(), doubles, out + first);
}

std::uint64_t equal_to(const std::uint64_t* values, unsigned count, std::uint64_t value) {
  const hn::RebindToUnsigned<decltype(doubles)> words;
  std::uint64_t bits = 0;
  for (unsigned first = 0; first < count; first += lanes)
    bits |= bits_of(words, hn::LoadU(words, values + first) == hn::Set(words, value)) << first;
  return bits;
}

}  // namespace
}  // namespace shardless::gateway::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardless::gateway {

HWY_EXPORT(in_ring);
HWY_EXPORT(in_box);
HWY_EXPORT(in_cone);
HWY_EXPORT(squared_distances);
HWY_EXPORT(equal_to);

std::uint64_t seats_in_ring(const SeatPositions& seats, const Metric& metric, double inner, double outer) {
  return HWY_DYNAMIC_DISPATCH(in_ring)(seats, metric, inner, outer);
}

std::uint64_t seats_in_box(const SeatPositions& seats, const Metric& metric, const Metric::Vector& half_sides,
                           double margin) {
  return HWY_DYNAMIC_DISPATCH(in_box)(seats, metric, half_sides, margin);
}

std::uint64_t seats_in_cone(const SeatPositions& seats, const Metric& metric, const Metric::Vector& direction,
                            double cosine, double squared_radius) {
  return HWY_DYNAMIC_DISPATCH(in_cone)(seats, metric, direction, cosine, squared_radius);
}

void write_squared_distances(const SeatPositions& seats, const Metric& metric, double* out) {
  HWY_DYNAMIC_DISPATCH(squared_distances)(seats, metric, out);
}

std::uint64_t seats_equal_to(const std::uint64_t* values, unsigned count, std::uint64_t value) {
  return HWY_DYNAMIC_DISPATCH(equal_to)(values, count, value);
}

}  // namespace shardless::gateway
#endif
