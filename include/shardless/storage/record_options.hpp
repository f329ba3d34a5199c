#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace shardless {

/// What to write to a CSV file as the world runs.
struct RecordOptions {
  /// Empty: nothing is recorded. It is compressed if the name ends in `.gz` or `.zst`, and refused if that
  /// promises another format than CSV.
  std::string file{};
  /// Each names a component, global, tally or message, or one of its fields: `Position.x`.
  std::vector<std::string> fields{};
  /// In ticks. Messages are recorded in every tick, so that none is missed. A tally that is empty when it is
  /// due is recorded in the next tick that fills it.
  std::uint64_t every = 1;
  /// One row for each entity and tick, with a column for each field, in place of one row for each value.
  bool table = false;
};

}  // namespace shardless
