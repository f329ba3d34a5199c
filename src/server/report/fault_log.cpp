#include "server/report/fault_log.hpp"

#include <fmt/format.h>

namespace shardless::server {
namespace {

std::string cost_of(const Fault& fault) {
  const std::string entity = "entity " + to_string(fault.entity);
  switch (fault.cost) {
    case Fault::Cost::tick:
      return entity + " loses its tick";
    case Fault::Cost::set_aside:
      return entity + " is set aside";
    case Fault::Cost::message:
      return fault.entity ? "a message to " + entity + " is taken back" : "a message is taken back";
    case Fault::Cost::system:
      return entity + " skips a system";
    case Fault::Cost::action:
      break;
  }
  return fault.entity ? "an action of " + entity + " is left out" : "an action is left out";
}

}  // namespace

void FaultLog::add(const Frame& frame) {
  const SteadyClock::time_point now = SteadyClock::now();
  if (left_out_ > 0 && limit_.admit(now)) flush();
  for (const Fault& fault : frame.faults) {
    // One entity that fails in every tick must not keep the first fault of another system out of the log.
    const bool is_first = failed_systems_.insert(fault.system).second;
    if (!limit_.admit(now) && !is_first) {
      ++left_out_;
      continue;
    }
    log_->warn(fmt::format("tick {}: {} after system '{}'{}: {}", frame.tick, cost_of(fault), fault.system,
                           fault.user != UserId{} ? fmt::format(", for user {}", fault.user.value) : "",
                           fault.problem));
  }
  for (const auto& [type, count] : frame.dropped) {
    if (!dropped_types_.insert(type).second) continue;
    log_->warn(fmt::format("tick {}: nothing read {} {}, so {} dropped; later ones are only counted",
                           frame.tick, count, type, count == 1 ? "it was" : "they were"));
  }
}

void FaultLog::flush() {
  if (left_out_ > 0) log_->warn(fmt::format("{} more faults were not shown", left_out_));
  left_out_ = 0;
}

}  // namespace shardless::server
