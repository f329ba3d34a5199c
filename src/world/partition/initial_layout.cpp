#include "world/partition/initial_layout.hpp"

#include "world/partition/balance.hpp"
#include "world/partition/load.hpp"

namespace shardless {
namespace {

std::vector<Sample> gather_samples(WorkerState& worker) {
  // The first worker may hold the whole world, if it has just run the game's start.
  const double wanted = worker.self == 0 ? 4096 + (128.0 * worker.layout.workers()) : 1024;
  double load = 0;
  for (const auto& cell : worker.owned_cells) load += load_of(*cell);
  std::vector<Sample> samples;
  for (const auto& cell : worker.owned_cells) take_samples(*cell, load / wanted, samples);

  worker.begin_round();
  for (const Sample& sample : std::exchange(samples, {}))
    encode(worker.round.batch_for(0, RecordKind::samples), sample);
  worker.finish_round();
  worker.round.each_record(RecordKind::samples,
                           [&](ByteReader& in, WorkerIndex) { samples.push_back(decode<Sample>(in)); });
  return samples;
}

Proposal first_layout(const WorkerState& worker, std::span<Sample> samples) {
  const Layout& layout = worker.layout;
  double total = 0;
  for (const Sample& sample : samples) total += sample.load;
  Proposal proposal;
  Splitter splitter{layout.partition(), movable_load(total, layout.range().count),
                    deepest_allowed(worker.environment.plan, layout.partition(), worker.options),
                    proposal.splits};
  splitter.split({}, samples);

  const double share = total / layout.range().count;
  double before = 0;
  WorkerIndex next = 1;
  for (const auto& [key, load] : splitter.parts) {
    for (; next < layout.range().count && before + (load / 2) > share * next; ++next)
      proposal.cuts[layout.range().first + next] = key;
    before += load;
  }
  return proposal;
}

}  // namespace

void propose_initial_layout(WorkerState& worker) {
  std::vector<Sample> samples = gather_samples(worker);
  worker.begin_round();
  if (worker.self == 0) encode(worker.round.note(RecordKind::proposal), first_layout(worker, samples));
  worker.finish_round();
  receive_proposals(worker);
}

}  // namespace shardless
