#pragma once

#include "ecs/table.hpp"

#include <atomic>
#include <memory>
#include <mutex>

namespace shardless::detail {

/// Counts, for each row of a table, what one system has done for it in this tick. Counters exist only for
/// chunks that did something. Threads may count for different rows at the same time.
class Ordinals {
 public:
  /// Sets every counter to zero.
  void reset(std::uint32_t rows);

  std::uint32_t next(std::uint32_t row) {
    Block* block = chunks_[row / chunk_rows].load(std::memory_order_acquire);
    return (*(block != nullptr ? block : make_block(row / chunk_rows)))[row % chunk_rows]++;
  }

 private:
  using Block = std::array<std::uint32_t, chunk_rows>;

  Block* make_block(std::uint32_t chunk);

  std::vector<std::atomic<Block*>> chunks_;
  std::vector<std::unique_ptr<Block>> blocks_;
  /// The chunk of each block that is in use.
  std::vector<std::uint32_t> used_;
  std::mutex making_;
};

}  // namespace shardless::detail
