#pragma once

#include <shardless/core/simd.hpp>
#include <shardless/sim/trace.hpp>
#include <shardless/sim/world_options.hpp>

#include <cstddef>
#include <cstdint>

namespace shardless {

inline constexpr int max_fixed_cells = 1 << 20;

/// What a world does when a system throws at an entity or a message, or leaves an entity invalid.
enum class OnFault : std::uint8_t {
  /// `step()` throws an error that names the system and the entity.
  stop,
  /// That entity's tick or that message is taken back, and listed in the frame. An entity with a bad position
  /// or box also gets the `SetAside` tag.
  set_aside,
};

/// How a world is run. Only the first three can change the result.
struct RunOptions {
  std::uint64_t seed = 1;
  /// The tick that the world is at once it has started.
  std::uint64_t start_tick = 0;
  OnFault on_fault = OnFault::stop;

  /// 0: one for each core.
  int threads = 0;
  /// 0: split and merge by load. 1: one cell. N: a fixed size that cuts the starting area into about N.
  int cells = 0;
  /// Workers in this process. They share the threads, and talk only through byte batches.
  int workers = 1;
  Simd simd = Simd::automatic;
  /// A cell splits when systems run for more of its entities than this.
  std::size_t split_above = 8192;
  /// No split makes a cell narrower than this. 0: twice the world's reach.
  double min_cell_size = 0;
  /// For tests. Not 0: split, merge and move cells and delay batches at random, from this seed.
  std::uint64_t shuffle = 0;
  /// Is told of each tick, phase, cell and system of this process, for a profiler. It must outlive the world.
  Tracer* tracer = nullptr;
};

}  // namespace shardless
