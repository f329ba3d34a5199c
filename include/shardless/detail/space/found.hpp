#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

/// What the neighbour index hands to the code that a game compiles.
namespace shardless::detail {

/// Names an entity in one index: the number of its chunk, and in the lowest bits its row in that chunk.
using Entry = std::uint32_t;
inline constexpr unsigned entry_row_bits = 9;
inline constexpr Entry no_entry = UINT32_MAX;

constexpr std::uint32_t chunk_of(Entry entry) { return entry >> entry_row_bits; }
constexpr std::uint32_t row_of(Entry entry) { return entry & ((1U << entry_row_bits) - 1); }

struct Neighbour {
  Entry entry = no_entry;
  std::array<float, 3> offset{};
};

/// Neighbours as columns of words: the entries, then the offsets along each axis.
struct NeighbourColumns {
  const std::uint32_t* words = nullptr;
  std::size_t stride = 0;
  std::uint32_t count = 0;

  Entry entry(std::size_t index) const { return words[index]; }
  float offset(std::size_t axis, std::size_t index) const {
    return std::bit_cast<float>(words[((axis + 1) * stride) + index]);
  }
};

inline constexpr std::size_t max_searchers = 32;

/// For each of some searchers: how many neighbours their list holds after its own.
using SearchEnds = std::array<std::uint32_t, max_searchers>;

inline constexpr std::size_t max_lanes = 16;

/// Searchers that lie close together, one for each lane, and all that may be in range of any of them. Both
/// have offsets from one origin, whose differences are exact.
struct LaneGroup {
  /// NaN in the lanes that are not used.
  alignas(64) std::array<std::array<float, max_lanes>, 3> offsets;
  alignas(64) std::array<Entry, max_lanes> selves;
  std::array<std::uint32_t, max_lanes> rows;
  std::uint32_t size;
  float radius_squared;
  NeighbourColumns candidates;
};

}  // namespace shardless::detail
