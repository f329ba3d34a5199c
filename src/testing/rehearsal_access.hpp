#pragma once

#include <shardless/testing/rehearsal.hpp>

namespace shardless {

struct RehearsalAccess {
  /// Has all gateways act as if they were overloaded, which they never find by themselves in a rehearsal.
  static void set_slowdown(Rehearsal& rehearsal, unsigned slowdown);
};

}  // namespace shardless
