#include "sim/keys.hpp"

#include <sodium/crypto_shorthash_siphash24.h>

#include <array>
#include <bit>

namespace shardless {

std::uint64_t derive_key(std::uint64_t seed, KeyUse use, std::uint64_t tick, std::uint64_t system) {
  static_assert(std::endian::native == std::endian::little);
  using Block = std::array<unsigned char, crypto_shorthash_siphash24_KEYBYTES>;
  const auto key = std::bit_cast<Block>(std::array{seed, static_cast<std::uint64_t>(use)});
  const auto input = std::bit_cast<Block>(std::array{tick, system});
  std::array<unsigned char, crypto_shorthash_siphash24_BYTES> hash{};
  crypto_shorthash_siphash24(hash.data(), input.data(), input.size(), key.data());
  return std::bit_cast<std::uint64_t>(hash);
}

}  // namespace shardless
