#include "world/tick/worker.hpp"

#include "cell/phases/phases.hpp"
#include "cell/trace_scope.hpp"
#include "world/exchange/handover.hpp"
#include "world/messages/outbox_exchange.hpp"
#include "world/messages/router.hpp"

namespace shardless {
namespace {

auto in_phase(OwnedCell& cell, std::string_view name, const auto& phase) {
  const TraceScope traced{cell.data, TraceScope::Kind::phase, name};
  return phase(cell.data);
}

void prepare(OwnedCell& cell) {
  in_phase(cell, "index", index_phase);
  in_phase(cell, "deliver", deliver_phase);
}

/// Keeps what the balancer goes by.
void timed(const Clock& clock, std::span<double> seconds, const auto& work) {
  const Instant began = clock.now();
  work();
  std::shift_right(seconds.begin(), seconds.end(), 1);
  seconds.front() = in_seconds(clock.now() - began);
}

void run_cells(WorkerState& worker, FunctionRef<void(OwnedCell&)> run) {
  timed(*worker.placement.clock, worker.seconds, [&] {
    worker.each_cell_in_parallel([&](OwnedCell& owned) {
      const TraceScope traced{owned.data, TraceScope::Kind::cell, "cell"};
      owned.handed_over.clear();
      timed(*worker.placement.clock, owned.seconds, [&] { run(owned); });
      ++owned.age;
      owned.ticks_empty = owned.data.store.size() == 0 ? owned.ticks_empty + 1 : 0;
    });
  });
  worker.timings.gather(worker.owned_cells);
}

}  // namespace

void Worker::start_world() {
  state_.environment.begin_tick(state_.options.start_tick);
  if (state_.self == 0) shardless::start_world(state_.cell_at(CellKey{}).data, state_.placeless().data);
}

void Worker::spread(bool is_final) {
  apply_proposals(state_);
  state_.each_cell_in_parallel([&](OwnedCell& cell) { collect_departures(cell, state_.layout); });
  state_.gather_reports();
  exchange_.begin(is_final);
}

void Worker::copy_for_layers() {
  const auto& layers = state_.environment.plan.layers;
  const auto starts = [&](const auto& layer) { return layer->starts_in(state_.environment.tick()); };
  prepared_ = std::ranges::any_of(layers, starts);
  if (!prepared_) return;
  layer_inputs_ = std::vector<LayerInput>(layers.size());
  std::mutex adding;
  state_.each_cell_in_parallel([&](OwnedCell& cell) {
    prepare(cell);
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      if (!starts(layers[layer])) continue;
      LayerInput input = copy_for_layer(cell.data, layer);
      const std::scoped_lock lock{adding};
      layer_inputs_[layer].absorb(input);
    }
  });
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    if (starts(layers[layer])) layer_inputs_[layer].messages.absorb(state_.messaging.outbox.for_layer(layer));
  }
}

void Worker::begin_tick(std::uint64_t tick, const TickInputs& inputs) {
  state_.begin_tick(tick);
  close_calls(state_, inputs);
  if (state_.self == background_host) {
    state_.messaging.outbox.note_replies(inputs.messages);
    for (const ChannelIndex channel : inputs.dropped)
      state_.messaging.outbox.count_dropped(state_.environment.plan.channels, channel);
  }
  route_locally(state_, inputs.messages);
  apply_proposals(state_);
  copy_for_layers();
}

void Worker::run_tick(const TickInputs& inputs) {
  const auto hosts_background = [](const OwnedCell& owned) {
    return owned.address == CellAddress{background_host};
  };
  const auto commit = [&](OwnedCell& owned) {
    if (!std::exchange(owned.may_commit, false)) return;
    in_phase(owned, "commit", [&](CellData& cell) {
      commit_phase(cell, inputs.edits, hosts_background(owned));
      collect_departures(owned, state_.layout);
    });
  };
  // One cell goes through all these phases at once, while its entities are in the cache, unless the ghosts in
  // others point into its tables.
  const bool commits_later = !state_.environment.plan.space.shareable.empty();
  run_cells(state_, [&](OwnedCell& owned) {
    if (!prepared_) prepare(owned);
    owned.may_commit =
        in_phase(owned, "run", run_phase) && (!hosts_background(owned) || run_background(owned.data));
    if (!commits_later) commit(owned);
  });
  if (commits_later) {
    state_.each_cell_in_parallel([&](OwnedCell& owned) {
      const TraceScope traced{owned.data, TraceScope::Kind::cell, "cell"};
      commit(owned);
    });
  }
  state_.gather_reports();
  drop_delivered_messages(state_, inputs.messages);
}

void Worker::load(std::uint64_t tick, LayerInput input) {
  state_.begin_tick(tick);
  state_.messaging.directory = {};
  state_.messaging.in_flight = {.messages = std::move(input.messages)};
  for (const auto& cell : state_.owned_cells) cell->data.store.clear();
  for (Rows& rows : input.entities) state_.placeless().data.insert(rows);
}

LayerOutput Worker::run_layer() {
  LayerOutput output;
  std::mutex adding;
  run_cells(state_, [&](OwnedCell& cell) {
    prepare(cell);
    if (!in_phase(cell, "run", run_phase)) {
      const std::scoped_lock lock{adding};
      std::ranges::move(std::exchange(cell.data.failures, {}), std::back_inserter(output.failures));
      return;
    }
    LayerOutput part = take_output(cell.data);
    const std::scoped_lock lock{adding};
    output.absorb(part);
  });
  return output;
}

}  // namespace shardless
