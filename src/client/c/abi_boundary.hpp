// What keeps exceptions and bad pointers from crossing between C and C++.
#pragma once

#include <shardless/c/client.h>
#include <shardless/core/error.hpp>

#include <algorithm>
#include <cstring>
#include <string>

namespace shardless::c {

/// For `shardless_error`.
void note_failure(const char* text) noexcept;

/// `work()` returns nothing, or whether that which it was to work on is there.
shardless_status guarded(const auto& work) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return SHARDLESS_OK;
    } else {
      return work() ? SHARDLESS_OK : SHARDLESS_ABSENT;
    }
  } catch (const std::exception& error) {
    note_failure(error.what());
  } catch (...) {
    note_failure("a callback has thrown an exception");
  }
  return SHARDLESS_FAILED;
}

/// What `make()` returns, or null.
auto* or_null(const auto& make) noexcept {
  decltype(make()) made = nullptr;
  guarded([&] { made = make(); });
  return made;
}

template <class Object>
Object* given(Object* pointer, const char* name) {
  if (pointer == nullptr) throw UsageError(std::string{name} + " is null");
  return pointer;
}

/// A caller's struct, which may be that of another release. `first_size` is that of the first release.
template <class Struct>
Struct adopted(const Struct& theirs, std::size_t first_size) {
  if (theirs.size < first_size) throw UsageError("the struct's size must be set to its sizeof");
  Struct own{};
  std::memcpy(&own, &theirs, std::min(theirs.size, sizeof own));
  return own;
}

}  // namespace shardless::c
