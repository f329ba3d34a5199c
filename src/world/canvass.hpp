#pragma once

#include "world/capture.hpp"
#include "world/world_state.hpp"

namespace shardless {

/// The answer of this process, and on a cluster's first worker those of the others after it. They work on
/// theirs meanwhile.
template <class Own, class Answer = std::invoke_result_t<Own>>
std::vector<Answer> canvass(const World& world, Order order, const Bytes& question, const Own& answer_here) {
  const auto& state = WorldAccess::state(world);
  if (state.peers) state.seat.link->order(order, question);
  std::vector<Answer> answers;
  answers.push_back(answer_here());
  if (!state.peers) return answers;
  for (const Bytes& bytes : state.seat.link->collect({})) answers.push_back(decode<Answer>(bytes));
  return answers;
}

/// The base layer's in this process, with those that have no cell.
inline std::vector<const Site*> sites_of(const World& world) {
  std::vector<const Site*> sites;
  for (const auto& worker : WorldAccess::state(world).workers()) {
    for (const auto& site : worker->state().sites) sites.push_back(site.get());
  }
  return sites;
}

/// `visit(site)` for each, on the world's threads.
template <class Visit, class Result = std::invoke_result_t<Visit, const Site&>>
std::vector<Result> map_sites(std::span<const Site* const> sites, const Visit& visit) {
  std::vector<Result> results(sites.size());
  if (sites.empty()) return results;
  sites.front()->data.environment.executor.for_each(
      sites.size(), [&](std::size_t index) { results[index] = visit(*sites[index]); });
  return results;
}

}  // namespace shardless
