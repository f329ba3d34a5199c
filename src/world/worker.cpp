#include "world/worker.hpp"

#include "sim/phases.hpp"
#include "sim/traced.hpp"
#include "world/handover.hpp"
#include "world/posting.hpp"
#include "world/router.hpp"

namespace shardless {
namespace {

auto in_phase(Site& site, std::string_view name, const auto& phase) {
  const Traced traced{site.data, Traced::Kind::phase, name};
  return phase(site.data);
}

void prepare(Site& site) {
  in_phase(site, "index", index_phase);
  in_phase(site, "deliver", deliver_phase);
}

/// Keeps what the balancer goes by.
void timed(const Clock& clock, std::span<double> seconds, const auto& work) {
  const Instant began = clock.now();
  work();
  std::shift_right(seconds.begin(), seconds.end(), 1);
  seconds.front() = in_seconds(clock.now() - began);
}

void run_sites(WorkerState& worker, FunctionRef<void(Site&)> run) {
  timed(*worker.seat.clock, worker.seconds, [&] {
    worker.each_site_in_parallel([&](Site& site) {
      const Traced traced{site.data, Traced::Kind::cell, "cell"};
      site.handed_over.clear();
      timed(*worker.seat.clock, site.seconds, [&] { run(site); });
      ++site.age;
      site.ticks_empty = site.data.store.size() == 0 ? site.ticks_empty + 1 : 0;
    });
  });
  worker.timings.gather(worker.sites);
}

}  // namespace

void Worker::start_world() {
  state_.environment.begin_tick(state_.options.start_tick);
  if (state_.self == 0) shardless::start_world(state_.site_at(CellKey{}).data, state_.placeless().data);
}

void Worker::spread(bool settles) {
  apply_proposals(state_);
  state_.each_site_in_parallel([&](Site& site) { collect_departures(site, state_.layout); });
  state_.gather_reports();
  passes_.begin(settles);
}

void Worker::copy_for_layers() {
  const auto& layers = state_.environment.plan.layers;
  const auto starts = [&](const auto& layer) { return layer->starts_in(state_.environment.tick()); };
  prepared_ = std::ranges::any_of(layers, starts);
  if (!prepared_) return;
  layer_inputs_ = std::vector<LayerInput>(layers.size());
  std::mutex adding;
  state_.each_site_in_parallel([&](Site& site) {
    prepare(site);
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      if (!starts(layers[layer])) continue;
      LayerInput input = copy_for_layer(site.data, layer);
      const std::scoped_lock lock{adding};
      layer_inputs_[layer].absorb(input);
    }
  });
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    if (starts(layers[layer])) layer_inputs_[layer].letters.absorb(state_.post.outbox.for_layer(layer));
  }
}

void Worker::begin_tick(std::uint64_t tick, const TickInputs& inputs) {
  state_.begin_tick(tick);
  close_calls(state_, inputs);
  if (state_.self == background_host) {
    state_.post.outbox.note_replies(inputs.messages);
    for (const ChannelIndex channel : inputs.dropped)
      state_.post.outbox.count_dropped(state_.environment.plan.channels, channel);
  }
  route_locally(state_, inputs.messages);
  apply_proposals(state_);
  copy_for_layers();
}

void Worker::run_tick(const TickInputs& inputs) {
  // One cell goes through all these phases at once, while its entities are in the cache.
  run_sites(state_, [&](Site& site) {
    const bool hosts_background = site.address == Address{background_host};
    if (!prepared_) prepare(site);
    if (!in_phase(site, "run", run_phase) || (hosts_background && !run_background(site.data))) return;
    in_phase(site, "commit", [&](CellData& cell) {
      commit_phase(cell, inputs.edits, hosts_background);
      collect_departures(site, state_.layout);
    });
  });
  state_.gather_reports();
  retire_post(state_, inputs.messages);
}

void Worker::load(std::uint64_t tick, LayerInput input) {
  state_.begin_tick(tick);
  state_.post.directory = {};
  state_.post.in_flight = {.letters = std::move(input.letters)};
  for (const auto& site : state_.sites) site->data.store.clear();
  for (Rows& rows : input.entities) state_.placeless().data.insert(rows);
}

LayerOutput Worker::run_layer() {
  LayerOutput output;
  std::mutex adding;
  run_sites(state_, [&](Site& site) {
    prepare(site);
    if (!in_phase(site, "run", run_phase)) {
      const std::scoped_lock lock{adding};
      std::ranges::move(std::exchange(site.data.failures, {}), std::back_inserter(output.failures));
      return;
    }
    LayerOutput part = take_output(site.data);
    const std::scoped_lock lock{adding};
    output.absorb(part);
  });
  return output;
}

}  // namespace shardless
