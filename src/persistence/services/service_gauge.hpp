#pragma once

#include <cstdint>
#include <string>

namespace shardless {

/// One service between two ticks.
struct ServiceGauge {
  std::string name{};
  /// The calls that it has yet to finish.
  std::size_t open = 0;
  /// Those of them whose last attempt has failed.
  std::size_t failing = 0;
  /// These three count from when the live world was opened.
  std::uint64_t failures = 0;
  std::uint64_t given_up = 0;
  std::uint64_t refused = 0;
  /// How long the call under way has taken so far, or 0.
  double call_seconds = 0;
};

}  // namespace shardless
