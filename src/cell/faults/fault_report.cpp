#include "cell/faults/fault_report.hpp"

namespace shardless {

void FaultReport::add(const Channels& channels, std::span<const Failure> failures, const Outbox& outbox) {
  for (const Failure& failure : failures) faults.push_back(failure.as_fault());
  for (const auto& [channel, count] : outbox.dropped) dropped[channels[channel].name] += count;
}

void FaultReport::add(const FaultReport& other) {
  faults.insert(faults.end(), other.faults.begin(), other.faults.end());
  for (const auto& [type, count] : other.dropped) dropped[type] += count;
}

}  // namespace shardless
