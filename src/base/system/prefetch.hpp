#pragma once

#include <cstddef>

namespace shardless {

inline constexpr std::size_t cache_line = 64;

inline void prefetch_memory(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches to do nothing, and drops the calls to it.
  asm volatile("");
}

inline void prefetch_memory(const void* address, std::size_t bytes) {
  if (address == nullptr) return;
  for (std::size_t offset = 0; offset < bytes; offset += cache_line)
    prefetch_memory(static_cast<const std::byte*>(address) + offset);
}

}  // namespace shardless
