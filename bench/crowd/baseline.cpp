// crowd_baseline crowd|plaza CLIENTS TICKS: the least that a gateway must do for exact distance bands. For
// each client it opens one input, tests the seats of the tiles nearby, copies the records of those in view,
// and seals the packets. It has no acknowledgements, loss recovery, budget or sockets.

#include "baseline_band.hpp"

#include "base/system/cpu_time.hpp"
#include "support/main.hpp"

#include <shardless/core/random.hpp>

#include <sodium.h>

#include <numbers>
#include <utility>

namespace crowd::baseline {
namespace {

using shardless::cpu_seconds;
using shardless::Random;

class Cipher {
 public:
  Cipher() {
    if (sodium_init() < 0) throw shardless::Error("libsodium does not start");
    crypto_aead_chacha20poly1305_ietf_encrypt(input_.data(), nullptr, input_.data(), input_bytes, nullptr, 0,
                                              nullptr, nonce_.data(), key_.data());
  }

  void open_input() {
    if (crypto_aead_chacha20poly1305_ietf_decrypt(packet_.data(), nullptr, nullptr, input_.data(),
                                                  input_.size(), nullptr, 0, nonce_.data(), key_.data()) != 0)
      throw shardless::Error("an input does not open");
  }

  void seal(const Payload& payload) {
    for (std::size_t at = 0; at < payload.size; at += packet_bytes) {
      crypto_aead_chacha20poly1305_ietf_encrypt(packet_.data(), nullptr, &payload.bytes[at],
                                                std::min(payload.size - at, packet_bytes), nullptr, 0,
                                                nullptr, nonce_.data(), key_.data());
    }
  }

 private:
  static constexpr std::size_t input_bytes = 24;
  static constexpr std::size_t packet_bytes = 1200;
  static constexpr std::size_t tag_bytes = crypto_aead_chacha20poly1305_ietf_ABYTES;

  std::array<unsigned char, crypto_aead_chacha20poly1305_ietf_KEYBYTES> key_{};
  std::array<unsigned char, crypto_aead_chacha20poly1305_ietf_NPUBBYTES> nonce_{};
  std::array<unsigned char, input_bytes + tag_bytes> input_{};
  std::array<unsigned char, packet_bytes + tag_bytes> packet_{};
};

/// As the players of `make_game` do.
void walk(std::span<Player> players, std::uint64_t tick, float side, Random& random) {
  constexpr auto step = static_cast<float>(1 / tick_hz);
  for (Player& player : players) {
    if (++tick % static_cast<std::uint64_t>(tick_hz) == 0)
      player.turn = static_cast<float>(random.uniform(-1, 1) * std::numbers::pi / 2);
    player.heading += player.turn * step;
    player.x = std::fmod(player.x + side + (walking_speed * step * std::cos(player.heading)), side);
    player.y = std::fmod(player.y + side + (walking_speed * step * std::sin(player.heading)), side);
  }
}

struct Totals {
  std::size_t updates = 0;
  std::size_t bytes = 0;
  double seconds = 0;
};

void serve(std::span<Band> bands, std::span<const Player> players, std::uint64_t tick, Totals& totals) {
  Cipher cipher;
  Payload payload{players.size()};
  const double began = cpu_seconds();
  for (Band& band : bands) band.prepare(players, tick);
  for (std::size_t client = 0; client < players.size(); ++client) {
    cipher.open_input();
    payload.size = 0;
    for (Band& band : bands) totals.updates += write_view(band, client, players[client], payload);
    cipher.seal(payload);
    totals.bytes += payload.size;
  }
  totals.seconds += cpu_seconds() - began;
}

void measure(std::string_view name, std::size_t clients, std::uint64_t ticks) {
  if (name != "crowd" && name != "plaza")
    throw shardless::InputError(
        fmt::format("only the crowd and the plaza are distance bands, not '{}'", name));
  const Scene scene = scene_named(name);
  const double side = scene.side_for(clients);
  std::vector<Band> bands;
  for (double inner = -1; const Rule& rule : scene.rules)
    bands.emplace_back(rule, std::exchange(inner, rule.radius), side, clients);
  Random random{1};
  const auto up_to = [&](double most) { return static_cast<float>(random.uniform(0, most)); };
  std::vector<Player> players(clients);
  for (Player& player : players) player = {up_to(side), up_to(side), up_to(2 * std::numbers::pi)};

  // By then, every client has been sent its whole view.
  const std::uint64_t settled = scene.rules.back().period();
  Totals totals;
  for (std::uint64_t tick = 0; tick < settled + ticks; ++tick) {
    walk(players, tick, static_cast<float>(side), random);
    if (tick == settled) totals = {};
    serve(bands, players, tick, totals);
  }
  const auto updates = static_cast<double>(totals.updates);
  fmt::print(
      "{{\"updates_per_cpu_second\": {:.0f}, \"updates_per_client_second\": {:.0f}, \"bytes_per_update\": "
      "{:.3f}}}\n",
      updates / totals.seconds, updates * tick_hz / static_cast<double>(clients * ticks),
      static_cast<double>(totals.bytes) / updates);
}

}  // namespace
}  // namespace crowd::baseline

int main(int argc, char** argv) {
  const auto measure = [&](const std::vector<int>& numbers) {
    if (std::ranges::min(numbers) < 1) throw shardless::InputError("CLIENTS and TICKS must be at least 1");
    crowd::baseline::measure(argv[1], numbers[0], numbers[1]);
  };
  return bench::run_with_numbers(argc, argv, {"crowd|plaza", "CLIENTS", "TICKS"}, measure, 1);
}
