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
  HWY_INLINE Doubles squared() const { return has_height ? (x * x) + (y * y) + (z * z) : (x * x) + (y * y); }

  Doubles x;
  Doubles y;
  Doubles z;
  bool has_height;
};

template <bool Wraps, bool HasHeight>
HWY_INLINE std::uint64_t test_all(const SeatPositions& seats, const Metric& metric, const auto& test) {
  const auto along = [&](unsigned first, unsigned axis) HWY_ATTR {
    const Doubles way = hn::Load(doubles, seats.axes[axis] + first) - hn::Set(doubles, metric.from[axis]);
    if (!Wraps) return way;
    return way - (hn::Set(doubles, metric.wrap_sides[axis]) *
                  hn::Round(way * hn::Set(doubles, metric.wraps_per_unit[axis])));
  };
  std::uint64_t bits = 0;
  for (unsigned first = 0; first < seats.count; first += lanes) {
    const Offsets way{along(first, 0), along(first, 1), HasHeight ? along(first, 2) : hn::Zero(doubles),
                      HasHeight};
    bits |= test(way, first) << first;
  }
  return bits;
}

/// Joins the bits that `test(offsets, first)` returns for each vector of seats.
HWY_INLINE std::uint64_t test_seats(const SeatPositions& seats, const Metric& metric, const auto& test) {
  if (metric.wraps)
    return metric.has_height ? test_all<true, true>(seats, metric, test)
                             : test_all<true, false>(seats, metric, test);
  return metric.has_height ? test_all<false, true>(seats, metric, test)
                           : test_all<false, false>(seats, metric, test);
}

std::uint64_t in_ring(const SeatPositions& seats, const Metric& metric, double inner, double outer) {
  return test_seats(seats, metric, [&](const Offsets& way, unsigned /*first*/) HWY_ATTR {
    const Doubles squared = way.squared();
    return bits_of(doubles, hn::And(squared > hn::Set(doubles, inner), squared <= hn::Set(doubles, outer)));
  });
}

std::uint64_t in_box(const SeatPositions& seats, const Metric& metric, const Metric::Vector& half_sides,
                     double margin) {
  return test_seats(seats, metric, [&](const Offsets& way, unsigned /*first*/) HWY_ATTR {
    const Doubles beyond = hn::Max(hn::Max(hn::Abs(way.x) - hn::Set(doubles, half_sides[0]),
                                           hn::Abs(way.y) - hn::Set(doubles, half_sides[1])),
                                   hn::Abs(way.z) - hn::Set(doubles, half_sides[2]));
    return bits_of(doubles, beyond <= hn::Set(doubles, margin));
  });
}

std::uint64_t in_cone(const SeatPositions& seats, const Metric& metric, const Metric::Vector& direction,
                      double cosine, double squared_radius) {
  // Squares that keep their signs spare a root.
  const double squared_cosine = cosine * std::abs(cosine);
  return test_seats(seats, metric, [&](const Offsets& way, unsigned /*first*/) HWY_ATTR {
    const Doubles squared = way.squared();
    const Doubles ahead = (way.x * hn::Set(doubles, direction[0])) +
                          (way.y * hn::Set(doubles, direction[1])) + (way.z * hn::Set(doubles, direction[2]));
    return bits_of(doubles, hn::And(squared <= hn::Set(doubles, squared_radius),
                                    ahead * hn::Abs(ahead) >= squared * hn::Set(doubles, squared_cosine)));
  });
}

void squared_distances(const SeatPositions& seats, const Metric& metric, double* out) {
  test_seats(seats, metric, [&](const Offsets& way, unsigned first) HWY_ATTR {
    hn::StoreU(way.squared(), doubles, out + first);
    return std::uint64_t{0};
  });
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
