#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace shardless {

/// What to write to a CSV file as the world runs.
struct RecordOptions {
  /// Empty: nothing is recorded. A name that promises another format than CSV is refused.
  std::string file{};
  /// Each names a component, global, tally or message, or one of its fields: `Position.x`.
  std::vector<std::string> fields{};
  /// In ticks. Messages are recorded in every tick, so that none is missed. A tally that is empty when it is
  /// due is recorded in the next tick that fills it.
  std::uint64_t every = 1;
};

}  // namespace shardless
