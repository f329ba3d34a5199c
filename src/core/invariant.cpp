#include "core/invariant.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace shardless {

void abort_on_broken(const char* invariant, std::source_location where) {
  fmt::print(stderr, "shardless: broken invariant in {}: {}\n", where.function_name(), invariant);
  std::abort();
}

}  // namespace shardless
