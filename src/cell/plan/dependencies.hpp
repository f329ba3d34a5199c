#pragma once

#include "cell/plan/plan.hpp"

namespace shardless {

/// Which systems must wait for which: those that conflict run in registration order, except that a
/// singleton's writers come before its readers, and an event's before its drain.
std::vector<Dependency> find_dependencies(const Plan& plan);

/// The names of all that a system reads and writes, for people.
struct SystemAccess {
  std::vector<std::string> reads;
  std::vector<std::string> writes;
};
SystemAccess access_of(const Plan& plan, const SystemPlan& system);

/// The components' names, with commas between.
std::string names_of(const Schema& schema, const ComponentSet& components);

}  // namespace shardless
