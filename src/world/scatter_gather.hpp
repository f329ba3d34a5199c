#pragma once

#include "world/query/capture.hpp"
#include "world/world_state.hpp"

namespace shardless {

/// The answer of this process, and on a cluster's first worker those of the others after it. They work on
/// theirs meanwhile.
template <class Own, class ReplyRecord = std::invoke_result_t<Own>>
std::vector<ReplyRecord> scatter_gather(const World& world, Order order, const Bytes& question,
                                        const Own& answer_here) {
  const auto& state = WorldAccess::state(world);
  if (state.peers) state.placement.link->order(order, question);
  std::vector<ReplyRecord> answers;
  answers.push_back(answer_here());
  if (!state.peers) return answers;
  for (const Bytes& bytes : state.placement.link->collect({})) answers.push_back(decode<ReplyRecord>(bytes));
  return answers;
}

/// The base layer's in this process, with those that have no cell.
inline std::vector<const OwnedCell*> owned_cells_of(const World& world) {
  std::vector<const OwnedCell*> owned_cells;
  for (const auto& worker : WorldAccess::state(world).workers()) {
    for (const auto& owned_cell : worker->state().owned_cells) owned_cells.push_back(owned_cell.get());
  }
  return owned_cells;
}

/// `visit(owned_cell)` for each, on the world's threads.
template <class Visit, class Result = std::invoke_result_t<Visit, const OwnedCell&>>
std::vector<Result> map_owned_cells(std::span<const OwnedCell* const> owned_cells, const Visit& visit) {
  std::vector<Result> results(owned_cells.size());
  if (owned_cells.empty()) return results;
  owned_cells.front()->data.environment.executor.for_each(
      owned_cells.size(), [&](std::size_t index) { results[index] = visit(*owned_cells[index]); });
  return results;
}

}  // namespace shardless
