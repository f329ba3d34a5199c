#include "cell/systems/ordinals.hpp"

namespace shardless::detail {

void Ordinals::reset(std::uint32_t rows) {
  for (const std::uint32_t chunk : used_) chunks_[chunk].store(nullptr, std::memory_order_relaxed);
  blocks_.resize(used_.size());
  used_.clear();
  const std::size_t needed = (rows / chunk_rows) + 1;
  if (chunks_.size() < needed) chunks_ = std::vector<std::atomic<Block*>>(needed + (needed / 2));
}

Ordinals::Block* Ordinals::make_block(std::uint32_t chunk) {
  const std::scoped_lock lock{making_};
  if (Block* made = chunks_[chunk].load(std::memory_order_relaxed)) return made;
  if (used_.size() == blocks_.size()) blocks_.push_back(std::make_unique<Block>());
  Block* block = blocks_[used_.size()].get();
  block->fill(0);
  used_.push_back(chunk);
  chunks_[chunk].store(block, std::memory_order_release);
  return block;
}

}  // namespace shardless::detail
