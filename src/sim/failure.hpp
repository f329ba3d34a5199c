#pragma once

#include "sim/plan.hpp"

#include <exception>

namespace shardless {

/// Something that a system did wrong.
struct Failure {
  const SystemPlan* system;
  /// None if it is not known.
  EntityId entity;
  std::string problem;
  /// Null for a bad position, which a serving world survives.
  std::exception_ptr exception{};

  /// The earliest failure of a tick is the same on every layout.
  friend bool operator<(const Failure& left, const Failure& right) {
    return std::tie(left.system->wave, left.system->name, left.entity, left.problem) <
           std::tie(right.system->wave, right.system->name, right.entity, right.problem);
  }
};

/// Sorts them, and leaves each entity only its earliest.
void keep_first_failures(std::vector<Failure>& failures);

/// Call inside a `catch`.
Failure failure_from_exception(const SystemPlan& system, EntityId entity);

bool is_misuse(const Failure& failure);

/// Throws an error that names the tick, the system and the entity.
[[noreturn]] void raise(const Failure& failure, std::uint64_t tick);

}  // namespace shardless
