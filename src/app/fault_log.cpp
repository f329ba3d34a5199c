#include "app/fault_log.hpp"

#include <fmt/core.h>

namespace shardless::app {
namespace {

std::string subject_of(const Fault& fault) {
  std::string subject = fmt::format("system '{}'", fault.system);
  if (fault.entity) subject += ", entity " + to_string(fault.entity);
  if (fault.user != UserId{}) subject += fmt::format(", user {}", fault.user.value);
  return subject;
}

}  // namespace

void FaultLog::add(const Frame& frame) {
  const SteadyClock::time_point now = SteadyClock::now();
  if (left_out_ > 0 && limit_.admit(now)) flush();
  for (const Fault& fault : frame.faults) {
    // One entity that fails in every tick must not keep the first fault of another system out of the log.
    if (!failed_systems_.insert(fault.system).second && !limit_.admit(now)) {
      ++left_out_;
      continue;
    }
    log_->warn(fmt::format("tick {}, {}: {}; {}", frame.tick, subject_of(fault), fault.problem,
                           to_string(fault.cost)));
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

}  // namespace shardless::app
