#pragma once

#include <array>
#include <cstdint>

/// Tests of all seats of a tile at once. They round as `ReplicationSchema::offset` does, on every CPU.
namespace shardless::gateway {

/// The arrays start at a cache line, and are read up to `count`, rounded up to `Tile::granule`.
struct SeatPositions {
  std::array<const double*, 3> axes{};
  unsigned count = 0;
};

/// How offsets are measured.
struct Metric {
  using Vector = std::array<double, 3>;

  Vector from{};
  /// Zero along an axis that does not wrap.
  Vector wrap_sides{};
  Vector wraps_per_unit{};
  bool wraps = false;
  bool has_height = false;
};

/// Those whose squared distance is above `inner`, and at most `outer`.
std::uint64_t seats_in_ring(const SeatPositions& seats, const Metric& metric, double inner, double outer);
std::uint64_t seats_in_box(const SeatPositions& seats, const Metric& metric, const Metric::Vector& half_sides,
                           double margin);
std::uint64_t seats_in_cone(const SeatPositions& seats, const Metric& metric, const Metric::Vector& direction,
                            double cosine, double squared_radius);
void write_squared_distances(const SeatPositions& seats, const Metric& metric, double* out);
std::uint64_t seats_equal_to(const std::uint64_t* values, unsigned count, std::uint64_t value);

}  // namespace shardless::gateway
