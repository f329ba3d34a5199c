#pragma once

#include <cstdint>
#include <string>

namespace shardless {

/// What the error of a failed tick carries beside its text.
struct TickFailure {
  /// As the system saw it in `Time`, also in a layer.
  std::uint64_t tick;
  std::string system;
  /// Whether `OnFault::set_aside` would have survived it.
  bool is_containable;
};

/// `Base` is `Error` or `UsageError`.
template <class Base>
struct TickError : Base, TickFailure {
  TickError(const std::string& text, TickFailure facts) : Base(text), TickFailure(std::move(facts)) {}
};

}  // namespace shardless
