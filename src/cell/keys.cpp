#include "cell/keys.hpp"

#include <sodium/crypto_shorthash_siphash24.h>

#include <bit>

namespace shardless {

std::uint64_t sip_hash(const std::array<std::uint64_t, 2>& key, std::span<const std::uint64_t> words) {
  static_assert(std::endian::native == std::endian::little &&
                sizeof key == crypto_shorthash_siphash24_KEYBYTES);
  std::array<unsigned char, crypto_shorthash_siphash24_BYTES> hash{};
  crypto_shorthash_siphash24(hash.data(), reinterpret_cast<const unsigned char*>(words.data()),
                             words.size_bytes(), reinterpret_cast<const unsigned char*>(key.data()));
  return std::bit_cast<std::uint64_t>(hash);
}

std::uint64_t derive_key(std::uint64_t seed, KeyUse use, std::uint64_t tick, std::uint64_t system) {
  return sip_hash({seed, static_cast<std::uint64_t>(use)}, std::array{tick, system});
}

}  // namespace shardless
