#include "world/query/state_hash.hpp"

#include "world/tick/worker_state.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <charconv>

namespace shardless {
namespace {

auto message_visitor(const GameTypes& types, FunctionRef<void(const NonEntityState&)> visit,
                     std::size_t layer = 0) {
  return [&types, visit, layer](ChannelIndex channel, const MessageRef& message) {
    const bool from_entity = message.envelope->sender_kind == Sender::Kind::entity;
    visit({types.channels[channel].name, EntityId{from_entity ? message.envelope->sender : 0}, &message,
           types.channels[channel].channel.type, message.value, layer});
  };
}

void each_waiting(const GameTypes& types, const Outbox& outbox,
                  FunctionRef<void(const NonEntityState&)> visit) {
  for (std::size_t layer = 0; layer < outbox.for_layers.size(); ++layer)
    outbox.for_layers[layer].each(message_visitor(types, visit, layer + 1));
}

}  // namespace

std::string StateHash::text() const { return fmt::format("{:016x}{:016x}", high, low); }

StateHash StateHash::from_text(std::string_view text) {
  constexpr std::size_t digits = 16;
  StateHash hash;
  if (text.size() == 2 * digits) {
    std::from_chars(text.begin(), text.begin() + digits, hash.high, 16);
    std::from_chars(text.begin() + digits, text.end(), hash.low, 16);
  }
  if (hash.text() != text) throw InputError("damaged data: a state hash is none");
  return hash;
}

std::vector<std::uint64_t> hash_rows(const Schema& schema, const Rows& rows) {
  std::vector<std::uint64_t> hashes(rows.size());
  ByteWriter out{ByteWriter::Nans::unify};
  for (const TypeIndex component : rows.slots()) {
    const Column& column = rows.column(component);
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      out.clear();
      if (!schema[component].transient) column.type().encode(out, column.at(row), 1);
      hashes[row] += content_hash(out.bytes(), schema[component].key);
    }
  }
  for (std::uint32_t row = 0; row < rows.size(); ++row)
    hashes[row] = combine(hashes[row], rows.ids()[row].value);
  return hashes;
}

void visit_non_entity_state(const WorkerState& worker, FunctionRef<void(const NonEntityState&)> visit) {
  const Environment& environment = worker.environment;
  const Plan& plan = environment.plan;
  worker.messaging.in_flight.messages.each(message_visitor(plan, visit));
  worker.messaging.delayed.each(message_visitor(plan, visit));
  worker.messaging.timeouts.each(message_visitor(plan, visit));
  worker.messaging.calls.each(message_visitor(plan, visit));
  each_waiting(plan, worker.messaging.outbox, visit);
  for (const auto& layer : plan.layers)
    worker.messaging.replacements.messages_for(*layer).each(message_visitor(plan, visit));
  if (worker.self != background_host) return;
  for (std::size_t index = 0; index < plan.resources.size(); ++index) {
    const auto& resource = plan.resources[index];
    if (resource.plain_data != nullptr)
      visit({resource.name, {}, nullptr, resource.plain_data, environment.globals.current(index)});
  }
  for (std::size_t index = 0; index < plan.tallies.size(); ++index) {
    visit({plan.tallies[index].name,
           {},
           nullptr,
           &detail::value_type<detail::GroupedTotals>,
           environment.totals[index].get()});
  }
}

void visit_non_entity_state(const Plan& plan, const LayerOutput& output,
                            FunctionRef<void(const NonEntityState&)> visit) {
  for (const MessageBuffers* buffers :
       {&output.changes, &output.outbox.now, &output.outbox.delayed, &output.outbox.timeouts})
    buffers->each(message_visitor(plan, visit));
  each_waiting(plan, output.outbox, visit);
}

StateHash hash_pending(const Plan& layer, const LayerOutput& output) {
  StateHash total;
  visit_non_entity_state(layer, output, [&](const NonEntityState& state) { total.add(hash_of(state)); });
  for (const Rows& rows : output.spawns) {
    for (const std::uint64_t hash : hash_rows(layer.components, rows)) total.add(combine(hash, layer.number));
  }
  for (std::size_t tally = 0; tally < output.outbox.tallies.size(); ++tally)
    total.low += output.outbox.tallies[tally].fingerprint(layer.tallies[tally].name);
  return total;
}

std::uint64_t hash_of(const NonEntityState& state) {
  thread_local ByteWriter out{ByteWriter::Nans::unify};
  out.clear();
  if (state.message != nullptr) encode_route(out, *state.message);
  state.type->encode(out, state.value, 1);
  return content_hash(out.bytes(), content_hash(state.name, state.layer));
}

StateHash hash_state(const WorkerState& worker) {
  const Environment& environment = worker.environment;
  std::vector<StateHash> by_cell(worker.owned_cells.size());
  environment.executor.for_each(by_cell.size(), [&](std::size_t index) {
    for (const auto& table : worker.owned_cells[index]->data.store.tables()) {
      for (const std::uint64_t hash : hash_rows(environment.plan.components, table->rows()))
        by_cell[index].add(hash);
    }
  });
  StateHash total = hash_all_but_entities(worker);
  for (const StateHash& hash : by_cell) total += hash;
  return total;
}

StateHash hash_all_but_entities(const WorkerState& worker) {
  const Environment& environment = worker.environment;
  StateHash total;
  visit_non_entity_state(worker, [&](const NonEntityState& state) { total.add(hash_of(state)); });
  if (worker.self != 0) return total;
  total.add(combine(mix(environment.settings.seed), environment.tick()));
  for (const auto& resource : environment.plan.resources) {
    if (resource.kind == detail::ResourceDefinition::Kind::asset)
      total.add(content_hash(resource.name, resource.content_hash));
  }
  return total;
}

}  // namespace shardless
