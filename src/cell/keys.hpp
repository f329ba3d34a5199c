#pragma once

#include <array>
#include <cstdint>
#include <span>

/// All that derives from the seed starts from one of these keys. Whoever sees an id or a drawn number can
/// work back to its key, but from there neither to the seed nor to another key.
namespace shardless {

enum class KeyUse : std::uint8_t { streams, ids, inputs, shared_systems };

std::uint64_t sip_hash(const std::array<std::uint64_t, 2>& key, std::span<const std::uint64_t> words);

std::uint64_t derive_key(std::uint64_t seed, KeyUse use, std::uint64_t tick = 0, std::uint64_t system = 0);

/// Those of one system in one tick.
struct SystemKeys {
  std::uint64_t streams = 0;
  std::uint64_t ids = 0;
};

}  // namespace shardless
