#include "world/input_queue.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {

std::pair<InputQueue::Waiting&, EntityId> InputQueue::admit(const WorldInput& input, std::uint64_t tick,
                                                            std::uint64_t next_tick) {
  if (tick < next_tick)
    throw InputError(fmt::format("an input is for tick {}, but the next tick is {}", tick, next_tick));
  if (input.bytes.size() > max_input_bytes) {
    throw InputError(
        fmt::format("an input has {} bytes; max_input_bytes is {}", input.bytes.size(), max_input_bytes));
  }
  if (size_ == max_queued_inputs) {
    throw InputError(fmt::format("the input queue is full; max_queued_inputs is {}", max_queued_inputs));
  }
  const auto earlier = waiting_.find(tick);
  std::optional<Waiting> added;
  Waiting& waiting = earlier == waiting_.end() ? added.emplace() : earlier->second;
  const auto count = waiting.counts.find(input.sender);
  const std::uint32_t sequence = count != waiting.counts.end() ? count->second : 0;
  TickInputs& decoded = waiting.inputs;
  const EntityId spawned = decode_input(*plan_, input.bytes, {seed_, tick, input.sender, sequence}, decoded);
  for (Edit& edit : decoded.edits) waiting.edits.emplace(input.sender, std::move(edit));
  for (const CallEnd& end : decoded.calls_ended) waiting.calls_ended.emplace(input.sender, end);
  decoded.edits.clear();
  decoded.calls_ended.clear();
  waiting.counts[input.sender] = sequence + 1;
  ++size_;
  return {added ? waiting_.emplace(tick, std::move(*added)).first->second : waiting, spawned};
}

EntityId InputQueue::add(const WorldInput& input, std::uint64_t next_tick) {
  const std::uint64_t tick = input.tick == 0 ? next_tick : input.tick;
  const auto [waiting, spawned] = admit(input, tick, next_tick);
  waiting.as_given.push_back({tick, input.sender, input.bytes});
  return spawned;
}

void InputQueue::lend(const WorldInput& input, std::uint64_t next_tick) {
  admit(input, next_tick, next_tick).first.lent.push_back(&input);
}

std::span<const WorldInput> InputQueue::queued(std::uint64_t tick) const {
  const auto found = waiting_.find(tick);
  return found != waiting_.end() ? std::span{found->second.as_given} : std::span<const WorldInput>{};
}

TickInputs InputQueue::take(std::uint64_t tick, std::vector<WorldInput>* as_given) {
  auto entry = waiting_.extract(tick);
  if (entry.empty()) return {};
  Waiting& waiting = entry.mapped();
  for (auto& [sender, edit] : waiting.edits) waiting.inputs.edits.push_back(std::move(edit));
  for (const auto& [sender, end] : waiting.calls_ended) waiting.inputs.calls_ended.push_back(end);
  size_ -= waiting.as_given.size() + waiting.lent.size();
  if (as_given != nullptr) {
    *as_given = std::move(waiting.as_given);
    for (const WorldInput* input : waiting.lent) as_given->push_back({tick, input->sender, input->bytes});
    std::ranges::stable_sort(*as_given, {}, &WorldInput::sender);
  }
  return std::move(waiting.inputs);
}

}  // namespace shardless
