#include <shardless/core/hash.hpp>

#include <xxhash.h>

namespace shardless {

std::uint64_t content_hash(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t content_hash(std::string_view text, std::uint64_t seed) {
  return content_hash(std::as_bytes(std::span{text}), seed);
}

}  // namespace shardless
