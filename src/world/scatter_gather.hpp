#pragma once

#include "world/query/capture.hpp"
#include "world/world_state.hpp"

namespace shardless {

/// The response of this process, and on a cluster's first worker those of the others after it. They work on
/// theirs meanwhile.
template <class Own, class Response = std::invoke_result_t<Own>>
std::vector<Response> scatter_gather(const World& world, Order order, const Bytes& request,
                                     const Own& respond_here) {
  const auto& state = WorldAccess::state(world);
  if (state.remote_workers) state.placement.link->order(order, request);
  std::vector<Response> responses;
  responses.push_back(respond_here());
  if (!state.remote_workers) return responses;
  for (const Bytes& bytes : state.placement.link->collect({})) responses.push_back(decode<Response>(bytes));
  return responses;
}

/// The base layer's in this process, with the cells without space.
inline std::vector<const OwnedCell*> owned_cells_of(const World& world) {
  std::vector<const OwnedCell*> owned_cells;
  for (const auto& worker : WorldAccess::state(world).workers()) {
    for (const auto& cell : worker->state().owned_cells) owned_cells.push_back(cell.get());
  }
  return owned_cells;
}

/// `visit(cell)` for each, on the world's threads.
template <class Visit, class Result = std::invoke_result_t<Visit, const OwnedCell&>>
std::vector<Result> map_cells(std::span<const OwnedCell* const> owned_cells, const Visit& visit) {
  std::vector<Result> results(owned_cells.size());
  if (owned_cells.empty()) return results;
  owned_cells.front()->data.environment.executor.for_each(
      owned_cells.size(), [&](std::size_t index) { results[index] = visit(*owned_cells[index]); });
  return results;
}

}  // namespace shardless
