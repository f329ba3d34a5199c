#pragma once

#include <source_location>

namespace shardless {

[[noreturn]] void abort_on_broken(const char* invariant, std::source_location where);

/// For what only a bug in the engine can break. Going on could corrupt a world, so it aborts in every build.
inline void require(bool holds, const char* invariant,
                    std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]]
    abort_on_broken(invariant, where);
}

}  // namespace shardless
