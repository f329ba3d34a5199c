#pragma once

#include "cell/phases/edits.hpp"

#include <shardless/world/input.hpp>

#include <absl/container/flat_hash_map.h>

namespace shardless {

/// Holds inputs until their tick.
class InputQueue {
 public:
  InputQueue(const Plan& plan, std::uint64_t seed) : plan_(&plan), seed_(seed) {}

  /// Throws `InputError`, and then queues nothing. Returns the id of the entity that it spawns, if any.
  EntityId add(const WorldInput& input, std::uint64_t next_tick);
  /// The same without a copy, for the next tick, which the input must outlast. No `add` for that tick may
  /// follow.
  void lend(const WorldInput& input, std::uint64_t next_tick);

  std::size_t size() const { return size_; }
  /// In the order added, without those that are lent.
  std::span<const WorldInput> queued(std::uint64_t tick) const;

  /// The tick's inputs. All but the messages are by sender and then in the order added, also in `as_given`,
  /// which may be null.
  TickInputs take(std::uint64_t tick, std::vector<WorldInput>* as_given);

 private:
  /// All of one tick, in the order added.
  struct Waiting {
    /// Only the messages stay here. They are put in order where they are read.
    TickInputs inputs;
    /// By sender.
    std::multimap<std::uint64_t, Edit> edits;
    std::multimap<std::uint64_t, CallEnd> calls_ended;
    absl::flat_hash_map<std::uint64_t, std::uint32_t> counts;
    std::vector<WorldInput> as_given;
    std::vector<const WorldInput*> lent;
  };

  /// Checks and decodes it.
  std::pair<Waiting&, EntityId> admit(const WorldInput& input, std::uint64_t tick, std::uint64_t next_tick);

  const Plan* plan_;
  std::uint64_t seed_;
  /// By tick.
  std::map<std::uint64_t, Waiting> waiting_;
  std::size_t size_ = 0;
};

}  // namespace shardless
