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
};

}  // namespace shardless
