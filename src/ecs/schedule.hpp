#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace shardless {

/// One system must finish before another starts.
struct Dependency {
  std::size_t before;
  std::size_t after;
  /// What they share.
  std::string reason;
};

/// Systems that may run at the same time, in ascending order.
using Wave = std::vector<std::size_t>;

/// Puts each system in the earliest wave that its dependencies allow. Throws `UsageError` with the cycle
/// if there is no such order.
std::vector<Wave> order_in_waves(const std::vector<std::string>& names,
                                 const std::vector<Dependency>& dependencies);

}  // namespace shardless
