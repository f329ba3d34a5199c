#pragma once

#include <shardless/core/bytes.hpp>
#include <shardless/core/random.hpp>

namespace shardless {

/// Bytes that depend on the key, and in which a piece out of place shows.
inline Bytes message_of(std::uint64_t key, std::size_t size) {
  Random random{mix(key)};
  Bytes bytes(size + sizeof(std::uint64_t));
  for (std::size_t offset = 0; offset < size; offset += sizeof(std::uint64_t)) {
    const std::uint64_t word = random.bits();
    std::memcpy(&bytes[offset], &word, sizeof word);
  }
  bytes.resize(size);
  return bytes;
}

/// Quicker than `==` without optimisation, and a failed test does not print megabytes.
inline bool same(const Bytes& first, const Bytes& second) {
  return content_hash(first) == content_hash(second);
}

}  // namespace shardless
