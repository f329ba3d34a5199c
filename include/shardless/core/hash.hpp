#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace shardless {

/// SplitMix64's finaliser: a bijection in which every input bit affects every output bit.
constexpr std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

/// 2^64 divided by the golden ratio: SplitMix64's step.
inline constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15U;

/// Derives a key from a key and one more value. The order of values matters.
constexpr std::uint64_t combine(std::uint64_t key, std::uint64_t value) {
  return mix(key + mix(value + golden_gamma));
}

/// XXH3 of the bytes: the same in every run and on every machine.
std::uint64_t content_hash(std::span<const std::byte> bytes, std::uint64_t seed = 0);
std::uint64_t content_hash(std::string_view text, std::uint64_t seed = 0);

}  // namespace shardless
