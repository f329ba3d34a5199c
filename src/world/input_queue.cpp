#include "world/input_queue.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

namespace shardless {

EntityId InputQueue::add(const Input& input, std::uint64_t next_tick) {
  const std::uint64_t tick = input.tick == 0 ? next_tick : input.tick;
  if (tick < next_tick)
    throw InputError(fmt::format("an input is for tick {}, but the next tick is {}", tick, next_tick));
  if (input.bytes.size() > max_input_bytes) {
    throw InputError(
        fmt::format("an input has {} bytes; max_input_bytes is {}", input.bytes.size(), max_input_bytes));
  }
  if (size_ == max_queued_inputs) {
    throw InputError(fmt::format("the input queue is full; max_queued_inputs is {}", max_queued_inputs));
  }
  const auto earlier = waiting_.find({tick, input.sender});
  Waiting added;
  Waiting& waiting = earlier == waiting_.end() ? added : earlier->second;
  const auto sequence = static_cast<std::uint32_t>(waiting.as_given.size());
  const EntityId spawned =
      decode_input(*plan_, input.bytes, {seed_, tick, input.sender, sequence}, waiting.inputs);
  waiting.as_given.push_back({tick, input.sender, input.bytes});
  ++size_;
  if (earlier == waiting_.end()) waiting_.emplace(std::pair{tick, input.sender}, std::move(added));
  return spawned;
}

TickInputs InputQueue::take(std::uint64_t tick, std::vector<Input>& as_given) {
  TickInputs taken;
  for (auto next = waiting_.begin(); next != waiting_.end() && next->first.first == tick;
       next = waiting_.erase(next)) {
    auto& [inputs, given] = next->second;
    std::ranges::move(inputs.edits, std::back_inserter(taken.edits));
    taken.messages.absorb(inputs.messages);
    std::ranges::copy(inputs.calls_done, std::back_inserter(taken.calls_done));
    size_ -= given.size();
    std::ranges::move(given, std::back_inserter(as_given));
  }
  return taken;
}

}  // namespace shardless
