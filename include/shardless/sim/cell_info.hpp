#pragma once

#include <shardless/core/position.hpp>

#include <cstddef>

namespace shardless {

struct CellInfo {
  Box bounds{};
  int depth = 0;
  int worker = 0;
  std::size_t entities = 0;
  std::size_t ghosts = 0;

  static void describe(auto& field) {
    field("bounds", &CellInfo::bounds);
    field("depth", &CellInfo::depth);
    field("worker", &CellInfo::worker);
    field("entities", &CellInfo::entities);
    field("ghosts", &CellInfo::ghosts);
  }
};

}  // namespace shardless
