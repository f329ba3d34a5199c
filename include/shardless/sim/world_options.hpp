#pragma once

#include <shardless/core/position.hpp>

#include <cstdint>

namespace shardless {

inline constexpr int max_threads = 1024;
inline constexpr int max_workers = 1024;
/// No coordinate of an unconfined axis may be larger than this, about 1.07e9.
inline constexpr double max_coordinate = 1U << 30U;
inline constexpr double min_reach = 0.001;
inline constexpr double max_reach = 1e8;

/// What happens to an entity that leaves `WorldOptions::bounds`.
enum class Edges : std::uint8_t {
  /// The world is unbounded, and `bounds` must be left empty.
  open,
  /// It is held at the edge.
  clamp,
  /// It comes back in on the other side.
  wrap,
};

/// The rules of a world. Unlike `RunOptions`, they are part of what the result depends on.
struct WorldOptions {
  /// 2: distances ignore `z`, and systems use `Near`. 3: they include it, and systems use `Near3`.
  int dimensions = 2;
  /// With three dimensions, false keeps cells as tall as the world, which suits terrain. `bounds` may
  /// then leave `z` at zero for a world with no floor or ceiling.
  bool split_height = true;
  Edges edges = Edges::open;
  Box bounds{};
  /// How far away an entity is seen along each axis, unless a component or its own `Reach` says otherwise.
  double reach = 16;
  /// 0: 30, or 60 in a shooter.
  double tick_hz = 0;
  /// How far, along each axis, an `Attached` entity may be from the one at the top of its chain. Ghosts go
  /// this much farther, so keep it small. With 0 nothing can be attached.
  double attachment_reach = 0;
};

/// The engine's own singleton.
struct Time {
  /// 1 in the first tick, and 0 while the world starts.
  std::uint64_t tick = 0;
  /// Seconds in one tick or, in a layer, from one of its runs to the next.
  float step = 0;
  /// Seconds from tick 0 to this tick.
  double seconds = 0;
};

}  // namespace shardless
