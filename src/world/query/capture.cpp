#include "world/query/capture.hpp"

#include "cell/layers/layer_changes.hpp"
#include "world/world_state.hpp"

#include <shardless/core/error.hpp>

namespace shardless {
namespace {

Rows copy_of(const Schema& schema, const Rows& rows) {
  Rows copy{schema, rows.components()};
  copy.append_copies(rows);
  return copy;
}

void copy_messages(const Channels& channels, const auto& from, MessageBuffers& to) {
  from.each([&](ChannelIndex channel, const MessageRef& message) {
    to.buffer(channels, channel).add_copy(message);
  });
}

void capture_waiting(const Outbox& outbox, Capture& capture) {
  for (std::size_t layer = 0; layer < outbox.for_layers.size(); ++layer)
    copy_messages(capture.plan->channels, outbox.for_layers[layer],
                  capture.shares[layer + 1].messages[MessageStage::waiting]);
}

void capture_worker(const WorkerState& worker, Capture& capture) {
  const Plan& plan = *capture.plan;
  std::vector<std::vector<Rows>> by_cell(worker.owned_cells.size());
  worker.environment.executor.for_each(by_cell.size(), [&](std::size_t index) {
    for (const auto& table : worker.owned_cells[index]->data.store.tables()) {
      if (table->size() != 0) by_cell[index].push_back(copy_of(plan.components, table->rows()));
    }
  });
  Capture::Share& base = capture.shares.front();
  for (auto& tables : by_cell) std::ranges::move(tables, std::back_inserter(base.entities));

  const MessageState& messaging = worker.messaging;
  copy_messages(plan.channels, messaging.in_flight.messages, base.messages[MessageStage::in_flight]);
  copy_messages(plan.channels, messaging.delayed, base.messages[MessageStage::delayed]);
  copy_messages(plan.channels, messaging.timeouts, base.messages[MessageStage::timeouts]);
  copy_messages(plan.channels, messaging.calls, base.messages[MessageStage::calls]);
  capture_waiting(messaging.outbox, capture);
  for (const auto& layer : plan.layers) {
    MessageBuffers replacements = messaging.replacements.messages_for(*layer);
    capture.shares[layer->number].messages[MessageStage::output_changes].absorb(replacements);
  }
  capture.rest += hash_all_but_entities(worker);
  if (worker.self != background_host) return;
  for (auto& [resource, value] : capture.globals)
    value.assign(0, worker.environment.globals.current(resource));
  capture.totals = worker.environment.totals;
}

void capture_output(const Plan& layer, const LayerOutput& output, Capture& capture) {
  Capture::Share& share = capture.shares[layer.number];
  for (const Rows& rows : output.spawns) share.entities.push_back(copy_of(layer.components, rows));
  copy_messages(layer.channels, output.outbox.now, share.messages[MessageStage::output_now]);
  copy_messages(layer.channels, output.outbox.delayed, share.messages[MessageStage::output_delayed]);
  copy_messages(layer.channels, output.outbox.timeouts, share.messages[MessageStage::output_timeouts]);
  copy_messages(layer.channels, output.changes, share.messages[MessageStage::output_changes]);
  capture_waiting(output.outbox, capture);
  for (std::size_t tally = 0; tally < output.outbox.tallies.size(); ++tally) {
    PartialTally copy = output.outbox.tallies[tally];
    share.tallies[tally].absorb(copy);
  }
  share.ends_run = share.ends_run || output.outbox.ends_run;
  share.report.add(layer.channels, output.failures, output.outbox);
  share.report.add(output.restored);
  capture.rest += hash_pending(layer, output);
}

/// The replacements go to `base`, which sends them home again.
LayerOutput output_from(const Plan& layer, Capture::Share& share, Outbox& base) {
  LayerOutput output;
  output.spawns = std::move(share.entities);
  share.messages[MessageStage::output_changes].each([&](ChannelIndex channel, const MessageRef& message) {
    if (auto replacement = replacement_in(layer, channel, message);
        replacement && layer.ownership.writes.has(replacement->component)) {
      base.replacements.push_back(std::move(*replacement));
    } else {
      output.changes.buffer(layer.channels, channel).add_copy(message);
    }
  });
  output.restored = std::move(share.report);
  Outbox& outbox = output.outbox;
  outbox.now = std::move(share.messages[MessageStage::output_now]);
  outbox.delayed = std::move(share.messages[MessageStage::output_delayed]);
  outbox.timeouts = std::move(share.messages[MessageStage::output_timeouts]);
  outbox.tallies = std::move(share.tallies);
  outbox.ends_run = share.ends_run;
  outbox.note_replies(outbox.now);
  return output;
}

}  // namespace

Capture::Capture(std::shared_ptr<const Plan> game_plan)
    : plan(std::move(game_plan)),
      shares(plan->layers.size() + 1),
      totals(plan->tallies.size(), std::make_shared<detail::GroupedTotals>()) {
  for (Share& share : shares) share.tallies.resize(plan->tallies.size());
  for (std::size_t resource = 0; resource < plan->resources.size(); ++resource) {
    const detail::ResourceDefinition& global = plan->resources[resource];
    if (global.plain_data != nullptr)
      globals.emplace(resource, *global.plain_data).first->second.append_copies(global.value.get(), 1);
  }
}

std::string Capture::state_hash() const {
  StateHash total = rest;
  for (const Rows& rows : shares.front().entities) {
    for (const std::uint64_t hash : hash_rows(plan->components, rows)) total.add(hash);
  }
  return total.text();
}

Capture WorldAccess::capture(const World& world) {
  const World::State& state = *world.state_;
  if (state.in_tick) throw UsageError("the world cannot be saved, because its last tick did not finish");
  Capture capture{state.shared_plan};
  capture.seed = state.options.seed;
  capture.tick = state.tick;
  for (const auto& worker : state.workers()) capture_worker(worker->state(), capture);
  for (const auto& layer : state.layers) {
    for (const LayerOutput& output : layer->pending()) capture_output(layer->plan(), output, capture);
    layer->raise_failure();
  }
  return capture;
}

World WorldAccess::restore(Capture capture, RunOptions options, const Placement& placement) {
  options.seed = capture.seed;
  options.start_tick = capture.tick;
  auto state = std::make_unique<World::State>(capture.plan, options, placement);
  for (const auto& worker : state->workers()) worker->state().begin_tick(capture.tick);

  // All goes to one worker, as if the start had made it.
  WorkerState& first = state->workers().front()->state();
  Capture::Share& base = capture.shares.front();
  for (Rows& rows : base.entities) first.placeless().data.insert(rows);
  base.entities.clear();
  Outbox& outbox = first.messaging.outbox;
  outbox.now = std::move(base.messages[MessageStage::in_flight]);
  outbox.delayed = std::move(base.messages[MessageStage::delayed]);
  outbox.timeouts = std::move(base.messages[MessageStage::timeouts]);
  base.messages[MessageStage::calls].each([&](ChannelIndex channel, const MessageRef& message) {
    first.messaging.calls.open(capture.plan->channels, channel, message);
  });
  for (std::size_t layer = 0; layer < state->layers.size(); ++layer) {
    outbox.for_layer(layer) = std::move(capture.shares[layer + 1].messages[MessageStage::waiting]);
    state->layers[layer]->restore(
        output_from(*capture.plan->layers[layer], capture.shares[layer + 1], outbox));
  }
  for (const auto& [resource, value] : capture.globals)
    value.type().assign(first.environment.globals.current(resource), value.at(0), 1);
  state->lay_out();
  first.environment.totals = capture.totals;
  return World{std::move(state)};
}

}  // namespace shardless
