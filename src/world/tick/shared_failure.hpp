#pragma once

#include "world/tick/worker_state.hpp"

namespace shardless {

/// A `Failure` that stops the world, in a form that another process can raise.
struct SharedFailure {
  std::uint64_t wave = 0;
  std::string system{};
  EntityId entity{};
  std::string problem{};
  bool misuse = false;
  bool is_fatal = false;

  /// The worker's earliest.
  static std::optional<SharedFailure> of(const WorkerState& worker);
  [[noreturn]] void raise(std::uint64_t tick) const;

  /// In the order of `Failure`.
  friend auto operator<=>(const SharedFailure&, const SharedFailure&) = default;
  static void describe(auto& field) {
    field("wave", &SharedFailure::wave);
    field("system", &SharedFailure::system);
    field("entity", &SharedFailure::entity);
    field("problem", &SharedFailure::problem);
    field("misuse", &SharedFailure::misuse);
    field("is_fatal", &SharedFailure::is_fatal);
  }
};

/// Takes a round, in which a worker of a cluster says only whether it has failed. If any has, all throw the
/// earliest failure. The others may be in the first round of an exchange instead.
void share_failure(WorkerState& worker);

/// Throws the earliest failure that the round which has just ended tells of, if any.
void raise_shared_failure(const WorkerState& worker);

}  // namespace shardless
