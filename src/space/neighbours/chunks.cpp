#include "space/neighbours/chunks.hpp"

#include <algorithm>
#include <utility>

namespace shardless {

ChunkId Chunks::add() {
  if (unused_.empty()) {
    unused_.push_back(static_cast<ChunkId>(chunks_.size()));
    chunks_.emplace_back();
    states_.emplace_back();
    arrays_.resize(arrays_.size() + arrays_in_chunk_);
  }
  const ChunkId id = unused_.back();
  unused_.pop_back();
  active_.push_back(id);
  mark_moved(id);
  return id;
}

void Chunks::set(ChunkId id, const EntityChunk& chunk, std::span<const void* const> values) {
  chunks_[id] = chunk;
  const auto arrays = std::span{arrays_}.subspan(id * arrays_in_chunk_);
  arrays.front() = chunk.ids;
  std::ranges::copy(values, arrays.begin() + 1);
}

void Chunks::leave_settled(ChunkId id) {
  has_changed_ = true;
  if (!is_settled(id)) return;
  settled_rows_ -= chunks_[id].count;
  active_.push_back(id);
}

void Chunks::mark_moved(ChunkId id) {
  leave_settled(id);
  states_[id] = State::moved;
}

void Chunks::remove(ChunkId id) {
  leave_settled(id);
  states_[id] = State::unused;
}

std::size_t Chunks::active_rows_in(State state) const {
  std::size_t rows = 0;
  for (const ChunkId id : active_) rows += states_[id] == state ? chunks_[id].count : 0;
  return rows;
}

std::vector<ChunkId> Chunks::in_tier(Tier tier) const {
  if (tier == Tier::active) return active_;
  std::vector<ChunkId> settled;
  for (ChunkId id = 0; id < states_.size(); ++id) {
    if (is_settled(id)) settled.push_back(id);
  }
  return settled;
}

Chunks::Changes Chunks::assign_tiers() {
  constexpr std::size_t worth_a_tier = 256;
  if (!std::exchange(has_changed_, false)) return {};
  const std::size_t moved = active_rows_in(State::moved);
  const std::size_t quiet = active_rows_in(State::quiet);
  wasted_rows_ += quiet;
  // Settling pays once indexing quiet rows again and again has cost as much as it will. But merging the tiers
  // costs each search more than indexing a few more rows does.
  const std::size_t still = settled_rows_ + quiet;
  const bool settles = quiet >= worth_a_tier && wasted_rows_ >= still && still >= 2 * moved;
  const bool ends_tier = !settles && settled_rows_ < moved && settled_rows_ != 0;
  if (ends_tier) {
    for (const ChunkId id : in_tier(Tier::settled)) mark_moved(id);
    has_changed_ = false;
  }
  std::erase_if(active_, [&](ChunkId id) {
    if (states_[id] == State::unused) unused_.push_back(id);
    if (states_[id] == State::quiet && settles) states_[id] = State::settled;
    if (states_[id] == State::moved) states_[id] = State::quiet;
    return states_[id] != State::quiet;
  });
  active_rows_ = active_rows_in(State::quiet);
  if (settles) settled_rows_ = still;
  if (!settles && 2 * settled_rows_ >= rows_when_settled_) return {.active = true};
  rows_when_settled_ = settled_rows_;
  wasted_rows_ = 0;
  return {.active = true, .settled = true};
}

}  // namespace shardless
