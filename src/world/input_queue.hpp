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

  /// The tick's inputs, by sender and then in the order added.
  TickInputs take(std::uint64_t tick);

 private:
  struct Waiting {
    TickInputs inputs;
    std::uint32_t count = 0;
  };

  const Plan* plan_;
  std::uint64_t seed_;
  /// By tick and sender.
  std::map<std::pair<std::uint64_t, std::uint64_t>, Waiting> waiting_;
  std::size_t size_ = 0;
};

}  // namespace shardless
