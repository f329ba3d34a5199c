#include "client/c/abi_boundary.hpp"

#include <array>
#include <cstdio>

namespace {

// Of a fixed size, so that a lack of memory can be reported too.
thread_local std::array<char, 1024> last_failure{};

}  // namespace

void shardless::c::note_failure(const char* text) noexcept {
  static_cast<void>(std::snprintf(last_failure.data(), last_failure.size(), "%s", text));
}

const char* shardless_error() { return last_failure.data(); }
const char* shardless_version() { return SHARDLESS_VERSION; }
