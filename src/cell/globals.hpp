#pragma once

#include "cell/plan/plan.hpp"
#include "ecs/column.hpp"

namespace shardless {

/// One worker's copies of the globals, by the index of their resource.
class Globals {
 public:
  Globals(const GameTypes& types, const SchedulePlan& schedule);

  /// What cells read.
  void* published(std::size_t resource) const { return slots_[resource]->published.at(0); }
  /// What the background worker writes. It is up to date only on the worker that has it.
  void* current(std::size_t resource) const { return slots_[resource]->current.at(0); }

  /// Writes those that cells read and that have changed since the last call.
  void encode_changes(ByteWriter& out);
  /// Reads one of them.
  void publish(ByteReader& in);
  void publish_like(const Globals& other);

 private:
  struct Slot {
    Column published;
    Column current;
    Bytes announced;
    /// Whether it can change once the world has started.
    bool has_writer = false;
  };

  const SchedulePlan* schedule_;
  /// Null for other resources.
  std::vector<std::unique_ptr<Slot>> slots_;
};

}  // namespace shardless
