// The limit for the crowd on one core: each packet is only gathered from records that are ready, and sealed.

#include <shardless/core/random.hpp>

#include <fmt/format.h>
#include <sodium.h>

#include <array>
#include <chrono>
#include <cstring>
#include <vector>

int main() {
  constexpr std::size_t players = 10'000;
  constexpr std::size_t updates_each = 83;
  constexpr int ticks = 90;
  if (sodium_init() < 0) return 1;
  shardless::Random random{1};
  // A record has 3 to 6 bytes, as its two lowest bits say.
  std::vector<std::uint64_t> records(players);
  for (std::uint64_t& record : records) record = random.bits();
  std::vector<std::array<std::uint16_t, updates_each>> views(players);
  for (auto& view : views) {
    for (std::uint16_t& seen : view) seen = random.below<std::uint16_t>(players);
  }

  const std::array<unsigned char, crypto_aead_chacha20poly1305_ietf_KEYBYTES> key{};
  const std::array<unsigned char, crypto_aead_chacha20poly1305_ietf_NPUBBYTES> nonce{};
  std::array<unsigned char, 1200> payload{};
  std::array<unsigned char, payload.size() + crypto_aead_chacha20poly1305_ietf_ABYTES> packet{};
  const auto began = std::chrono::steady_clock::now();
  for (int tick = 0; tick < ticks; ++tick) {
    for (const auto& view : views) {
      unsigned char* end = payload.data();
      for (const std::uint16_t seen : view) {
        const std::uint64_t record = records[seen];
        std::memcpy(end, &record, sizeof record);
        end += 3 + (record % 4);
      }
      crypto_aead_chacha20poly1305_ietf_encrypt(packet.data(), nullptr, payload.data(), end - payload.data(),
                                                nullptr, 0, nullptr, nonce.data(), key.data());
    }
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  fmt::print("{{\"updates_per_second\": {:.0f}}}\n", ticks * players * updates_each / took.count());
}
