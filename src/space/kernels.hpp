#pragma once

#include "base/scratch.hpp"

#include <shardless/core/simd.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace shardless {

/// Kernels read and write whole vectors, so every column has this many spare words at its end.
inline constexpr std::size_t column_padding = 16;

/// Which column holds what, in a grid and in what is copied out of one: the coordinates, the values, the
/// id, and, if `boxed`, the lower and upper corner of the box and the level that it belongs to.
struct ColumnLayout {
  std::uint32_t dimensions = 2;
  std::uint32_t value_words = 0;
  bool boxed = false;

  std::uint32_t id() const { return dimensions + value_words; }
  std::uint32_t box() const { return id() + 2; }
  std::uint32_t level() const { return box() + (2 * dimensions); }
  std::uint32_t count() const { return boxed ? level() + 1 : box(); }
};

template <class Word>
struct ColumnsOf {
  Word* words = nullptr;
  std::size_t stride = 0;

  Word* operator[](std::size_t column) const { return words + (column * stride); }
};
using Columns = ColumnsOf<std::uint32_t>;
using ConstColumns = ColumnsOf<const std::uint32_t>;

/// A stride for `count` items and their padding. An odd number of cache lines keeps the columns out of
/// each other's cache sets.
inline std::size_t stride_for(std::size_t count) { return (((count + column_padding + 15) / 16) | 1U) * 16; }

/// Slots that lie side by side in a grid.
struct SlotRun {
  ConstColumns columns;
  std::uint32_t count = 0;
};

struct GatherJob {
  std::span<const SlotRun> runs;
  ColumnLayout layout;
  /// Coordinates become floats relative to this.
  std::array<std::uint32_t, 3> origin;
  float unit;
  Columns out;
};

struct FilterJob {
  ConstColumns candidates;
  std::uint32_t count;
  ColumnLayout layout;
  std::array<float, 3> centre;
  std::uint64_t self;
  /// Negative: keep all of `level` whose box holds the centre, however far away.
  float radius_squared;
  /// The box of every candidate, unless `layout.boxed`.
  float reach;
  std::uint32_t level;
  /// How many columns to pass on, from the first.
  std::uint32_t wanted_columns;
  Columns out;
  /// How many items `out` holds already.
  std::uint32_t found;
};

/// The most that `Kernels::filter_each` takes.
inline constexpr std::size_t most_shared_candidates = 32'000;

/// One of several searches among the same candidates.
struct Searcher {
  std::array<float, 3> centre;
  std::uint64_t self;
  /// Where its neighbours lie in the output, and how many they are.
  std::uint32_t first;
  std::uint32_t count;
};

/// Memory that goes with one set of candidates.
struct FilterMemory {
  /// How many of their columns `records` holds. Set it to 0 for new candidates.
  std::uint32_t columns = 0;
  Scratch<std::uint32_t> records;
  Scratch<std::uint32_t> bits;
  Scratch<std::uint16_t> picks;
  Scratch<std::uint8_t> owners;
};

/// Every width gives the same bits.
struct Kernels {
  Simd simd;
  /// Copies the runs into one array, and ends it with candidates that no filter keeps.
  void (*gather)(const GatherJob& job);
  /// Appends the neighbours among the candidates in their order, with offsets for coordinates, and pads
  /// with copies of the first. Returns the new count.
  std::uint32_t (*filter)(const FilterJob& job);
  /// The same for each searcher in place of the job's own, for a radius among default boxes. `job.out` has
  /// room for `stride_for(job.count)` each. It is null where it would be no quicker.
  void (*filter_each)(const FilterJob& job, std::span<Searcher> searchers, FilterMemory& memory) = nullptr;
};

/// What this build and CPU can run, narrowest first.
std::vector<Kernels> supported_kernels();

/// Throws `InputError` if the CPU lacks the width.
Kernels choose_kernels(Simd simd);

}  // namespace shardless
