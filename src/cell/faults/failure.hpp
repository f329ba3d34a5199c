#pragma once

#include "cell/plan/plan.hpp"

#include <shardless/core/error.hpp>
#include <shardless/sim/fault.hpp>

#include <exception>

namespace shardless {

/// Something that a system did wrong.
struct Failure {
  const SystemPlan* system;
  /// None if it is not known.
  EntityId entity;
  std::string problem;
  /// Until `FaultPolicy` has decided: what it costs unless a message is the cause.
  Fault::Cost cost = Fault::Cost::action;
  /// Null unless it was thrown.
  std::exception_ptr exception{};
  /// The message that was being read. Only valid until the systems have run.
  const detail::Envelope* message = nullptr;
  /// Orders the failures of one source in one system.
  std::uint32_t ordinal = UINT32_MAX;
  UserId user{};
  /// Whether it stops a serving world too.
  bool is_fatal = false;

  /// Whether what the system has done cannot stand.
  bool invalidates_run() const { return exception || cost != Fault::Cost::action; }
  Fault as_fault() const;

  /// The earliest failure of a tick is the same on every layout.
  friend bool operator<(const Failure& left, const Failure& right) {
    return std::tie(left.system->wave, left.system->name, left.entity, left.problem) <
           std::tie(right.system->wave, right.system->name, right.entity, right.problem);
  }
};

/// What it costs to give an entity a value that `Plan::problem_with` refuses.
inline Fault::Cost cost_of_bad(TypeIndex component) {
  return component == position_component || component == reach_component ? Fault::Cost::set_aside
                                                                         : Fault::Cost::tick;
}

/// Thrown at a send that can be left out while its sender goes on.
class Unsendable : public UsageError {
 public:
  using UsageError::UsageError;
};

/// Call inside a `catch`. It is fatal if there is neither an entity nor a message, or memory has run out.
Failure failure_from_exception(const SystemPlan& system, EntityId entity,
                               const detail::Envelope* message = nullptr);

bool is_misuse(const Failure& failure);

/// Throws an error that names the tick, the system and the entity.
[[noreturn]] void raise(const Failure& failure, std::uint64_t tick);

}  // namespace shardless
