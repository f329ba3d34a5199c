#include "sim/failure.hpp"

#include "sim/tick_failure.hpp"

#include <shardless/core/error.hpp>
#include <shardless/sim/fault.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace shardless {
namespace {

template <class Kind>
bool is(const std::exception_ptr& exception) {
  try {
    if (exception) std::rethrow_exception(exception);
  } catch (const Kind&) {
    return true;
  } catch (...) {
    return false;
  }
  return false;
}

}  // namespace

void keep_first_failures(std::vector<Failure>& failures) {
  std::sort(failures.begin(), failures.end());
  std::set<EntityId> failed;
  // What was thrown stops the world even if the entity has a lesser failure too.
  std::erase_if(failures, [&](const Failure& failure) {
    return failure.entity && !failed.insert(failure.entity).second && !failure.exception;
  });
}

Failure failure_from_exception(const SystemPlan& system, EntityId entity) {
  try {
    throw;
  } catch (const std::exception& error) {
    return {&system, entity, error.what(), std::current_exception()};
  } catch (...) {
    return {&system, entity, "it threw something that is no std::exception", std::current_exception()};
  }
}

bool is_misuse(const Failure& failure) { return is<UsageError>(failure.exception); }

void raise(const Failure& failure, std::uint64_t tick) {
  // A game that reads its input file while starting has already said what is wrong with it.
  if (failure.system->stage == SystemPlan::Stage::start && is<InputError>(failure.exception))
    std::rethrow_exception(failure.exception);
  const std::string message =
      fmt::format("tick {}, system '{}'{}: {}", tick, failure.system->name,
                  failure.entity ? ", entity " + to_string(failure.entity) : "", failure.problem);
  TickFailure facts{tick, failure.system->name, !failure.exception};
  if (is_misuse(failure)) throw Failed<UsageError>(message, std::move(facts));
  throw Failed<Error>(message, std::move(facts));
}

std::string_view to_string(Fault::Cost cost) {
  switch (cost) {
    case Fault::Cost::tick:
      return "its tick is taken back";
    case Fault::Cost::set_aside:
      return "it is set aside";
    case Fault::Cost::message:
      return "the message is taken back";
    case Fault::Cost::system:
      return "the system is skipped for it";
    case Fault::Cost::action:
      break;
  }
  return "only that is left out";
}

}  // namespace shardless
