#include "storage/call_keys.hpp"

#include "core/entropy.hpp"

#include <sodium/crypto_shorthash_siphash24.h>

#include <bit>

namespace shardless::storage {

CallKeys CallKeys::draw(std::uint64_t first_tick) { return {{unique_id(), unique_id()}, first_tick}; }

std::uint64_t CallKeys::key_of(const detail::Envelope& call) const {
  if (opening_tick(call) < first_tick) return call.request;
  const auto id = std::bit_cast<std::array<unsigned char, sizeof call.request>>(call.request);
  const auto key = std::bit_cast<std::array<unsigned char, crypto_shorthash_siphash24_KEYBYTES>>(secret);
  std::array<unsigned char, crypto_shorthash_siphash24_BYTES> hash{};
  crypto_shorthash_siphash24(hash.data(), id.data(), id.size(), key.data());
  return std::bit_cast<std::uint64_t>(hash);
}

}  // namespace shardless::storage
