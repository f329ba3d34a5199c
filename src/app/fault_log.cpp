#include "app/fault_log.hpp"

#include <fmt/core.h>

namespace shardless::app {
namespace {

std::string subject_of(const Fault& fault) {
  if (!fault.entity) return fmt::format("system '{}'", fault.system);
  return fmt::format("entity {} is set aside{}", to_string(fault.entity),
                     fault.system.empty() ? "" : fmt::format(" after system '{}'", fault.system));
}

}  // namespace

void FaultLog::add(const Frame& frame) {
  const SteadyClock::time_point now = SteadyClock::now();
  if (left_out_ > 0 && limit_.admit(now)) flush();
  for (const Fault& fault : frame.faults) {
    if (!limit_.admit(now)) {
      ++left_out_;
      continue;
    }
    log_->warn(fmt::format("tick {}: {}: {}", frame.tick, subject_of(fault), fault.problem));
  }
}

void FaultLog::flush() {
  if (left_out_ > 0) log_->warn(fmt::format("{} more faults were not shown", left_out_));
  left_out_ = 0;
}

}  // namespace shardless::app
