#pragma once

#include "sim/edits.hpp"

#include <shardless/world/input.hpp>

namespace shardless {

/// The world's port in: holds inputs until their tick.
class InputQueue {
 public:
  InputQueue(const Plan& plan, std::uint64_t seed) : plan_(&plan), seed_(seed) {}

  /// Throws `InputError`, and then queues nothing. Returns the id of the entity that it spawns, if any.
  EntityId add(const Input& input, std::uint64_t next_tick);

  std::size_t size() const { return size_; }

  /// The tick's inputs, by sender and then in the order added. `as_given` gets them in that form too.
  TickInputs take(std::uint64_t tick, std::vector<Input>& as_given);

 private:
  struct Waiting {
    TickInputs inputs;
    std::vector<Input> as_given;
  };

  const Plan* plan_;
  std::uint64_t seed_;
  /// By tick and sender.
  std::map<std::pair<std::uint64_t, std::uint64_t>, Waiting> waiting_;
  std::size_t size_ = 0;
};

}  // namespace shardless
