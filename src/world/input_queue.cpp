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
  const std::uint32_t sequence = earlier == waiting_.end() ? 0 : earlier->second.count;
  Waiting added;
  Waiting& waiting = earlier == waiting_.end() ? added : earlier->second;
  EntityId spawned;
  if (is_message(input.bytes)) {
    decode_message(
        *plan_, input.bytes,
        {.sender = input.sender, .sent = tick, .ordinal = sequence, .sender_kind = Sender::Kind::user},
        waiting.inputs.messages);
  } else {
    const std::uint64_t key =
        combine(combine(combine(content_hash("input", seed_), tick), input.sender), sequence);
    const Edit& edit = waiting.inputs.edits.emplace_back(decode_edit(*plan_, input.bytes, id_from_key(key)));
    if (edit.kind == edit::detail::Kind::spawn) spawned = edit.entity;
  }
  ++waiting.count;
  ++size_;
  if (earlier == waiting_.end()) waiting_.emplace(std::pair{tick, input.sender}, std::move(added));
  return spawned;
}

TickInputs InputQueue::take(std::uint64_t tick) {
  TickInputs taken;
  for (auto next = waiting_.begin(); next != waiting_.end() && next->first.first == tick;
       next = waiting_.erase(next)) {
    std::ranges::move(next->second.inputs.edits, std::back_inserter(taken.edits));
    taken.messages.absorb(next->second.inputs.messages);
    size_ -= next->second.count;
  }
  return taken;
}

}  // namespace shardless
