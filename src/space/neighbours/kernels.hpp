#pragma once

#include "space/slot_range.hpp"

#include <shardless/core/simd.hpp>
#include <shardless/detail/space/found.hpp>

#include <span>
#include <vector>

namespace shardless {

using detail::Entry;

/// Kernels read and write whole vectors, so every column has this many spare words at its end.
inline constexpr std::size_t column_padding = 16;

/// A stride for `count` items and their padding. An odd number of cache lines keeps the columns out of
/// each other's cache sets.
inline std::size_t stride_for(std::size_t count) { return (((count + column_padding + 15) / 16) | 1U) * 16; }

/// Some slots in which to look for one searcher.
struct Probe {
  /// The lower 32 bits in fixed point. They wrap, so the difference of nearby values is exact anywhere.
  std::array<std::uint32_t, 3> centre;
  /// Is never found.
  Entry self;
  SlotRange slots;
  std::uint32_t searcher;
};

/// All points within some distance of a box around a centre. The box may be a point.
struct Region {
  std::array<float, 3> half_size;
  float radius_squared;
  float unit;
};

struct FilterJob {
  /// Columns: the entries, then the coordinates.
  const std::uint32_t* words;
  std::size_t stride;
  /// None is empty.
  std::span<const Probe> probes;
  /// Columns: the entries, then the offsets from the centre.
  std::uint32_t* out;
  std::size_t out_stride;
  /// How many the columns hold already.
  std::uint32_t count;
  /// By searcher: gets how many they hold after its last probe.
  std::uint32_t* ends;
};

/// Every width gives the same bits.
struct Kernels {
  using Filter = std::uint32_t (*)(const Region& region, const FilterJob& job);

  Simd simd;
  /// For two and for three dimensions. Each appends the slots that lie in the region, in their order, and
  /// returns how many the columns then hold.
  std::array<Filter, 2> filters;
};

/// What this build and CPU can run, narrowest first.
std::vector<Kernels> supported_kernels();

/// Throws `InputError` if the CPU lacks the width.
Kernels choose_kernels(Simd simd);

}  // namespace shardless
