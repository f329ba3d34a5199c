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
  const std::size_t sequence = earlier == waiting_.end() ? 0 : earlier->second.size();
  const std::uint64_t key =
      combine(combine(combine(content_hash("input", seed_), tick), input.sender), sequence);
  Edit edit = decode_edit(*plan_, input.bytes, id_from_key(key));
  const EntityId spawned = edit.kind == edit::detail::Kind::spawn ? edit.entity : EntityId{};
  waiting_[{tick, input.sender}].push_back(std::move(edit));
  ++size_;
  return spawned;
}

std::vector<Edit> InputQueue::take(std::uint64_t tick) {
  std::vector<Edit> edits;
  for (auto next = waiting_.begin(); next != waiting_.end() && next->first.first == tick;
       next = waiting_.erase(next)) {
    std::ranges::move(next->second, std::back_inserter(edits));
  }
  size_ -= edits.size();
  return edits;
}

}  // namespace shardless
