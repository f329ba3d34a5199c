#include "cell/faults/failure.hpp"

#include "cell/faults/tick_failure.hpp"

#include <fmt/format.h>

#include <algorithm>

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

Fault Failure::as_fault() const {
  std::size_t length = std::min(problem.size(), max_problem_bytes);
  // Not within a UTF-8 sequence.
  while (length > 0 && length < problem.size() && (problem[length] & 0xc0) == 0x80) --length;
  return {entity, system->name, problem.substr(0, length), user, cost};
}

Failure failure_from_exception(const SystemPlan& system, EntityId entity, const detail::Envelope* message) {
  Failure failure{&system, entity, "", Fault::Cost::tick, std::current_exception(), message};
  failure.is_fatal = (!entity && message == nullptr) || system.stage == SystemPlan::Stage::start;
  try {
    throw;
  } catch (const Unsendable& error) {
    failure.problem = error.what();
    failure.cost = Fault::Cost::action;
  } catch (const std::bad_array_new_length& error) {
    failure.problem = error.what();
  } catch (const std::bad_alloc&) {
    // It depends on the machine, so a world that went on could not be replayed.
    failure.problem = "it ran out of memory";
    failure.is_fatal = true;
  } catch (const std::exception& error) {
    failure.problem = error.what();
  } catch (...) {
    failure.problem = "it threw something that is no std::exception";
  }
  return failure;
}

bool is_misuse(const Failure& failure) { return is<UsageError>(failure.exception); }

void raise(const Failure& failure, std::uint64_t tick) {
  // A game that reads its input file while starting has already said what is wrong with it.
  if (failure.system->stage == SystemPlan::Stage::start && is<InputError>(failure.exception))
    std::rethrow_exception(failure.exception);
  const std::string message =
      fmt::format("tick {}, system '{}'{}: {}", tick, failure.system->name,
                  failure.entity ? ", entity " + to_string(failure.entity) : "", failure.problem);
  TickFailure facts{tick, failure.system->name, !failure.is_fatal};
  if (is_misuse(failure)) throw TickError<UsageError>(message, std::move(facts));
  throw TickError<Error>(message, std::move(facts));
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
