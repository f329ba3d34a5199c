#include "baseline_band.hpp"

#include <bit>
#include <numbers>

namespace crowd::baseline {

Band::Band(const Rule& rule, double inner, double world_side, std::size_t players)
    : side(static_cast<float>(world_side)),
      radius(static_cast<float>(std::min(rule.radius, world_side))),
      inner_square(static_cast<float>(std::copysign(inner * inner, inner))),
      record_bytes(rule.hz >= 10 ? 3 : 4),
      period_(rule.period()),
      seats_(players, no_seat) {
  // So few that chance does not fill a tile.
  constexpr double players_in_a_tile = 24;
  const double tiles = static_cast<double>(players) / players_in_a_tile / static_cast<double>(period_);
  const auto fewest = static_cast<std::size_t>(std::ceil(std::sqrt(tiles)));
  // A view of over half the world's width divides no number of tiles, and then takes them all.
  across = window = fewest;
  for (std::size_t count = fewest; count < 2 * fewest; ++count) {
    const auto in_view = static_cast<std::size_t>(2 * radius / side * static_cast<float>(count)) + 2;
    if (in_view < count && count % in_view != 0) continue;
    across = count;
    window = std::min(count, in_view);
    break;
  }
  tile_size = side / static_cast<float>(across);
  tiles_.resize(period_ * across * across);
  masks_.resize(period_ * players * window * window);
}

void Band::take_seat(std::size_t player, std::size_t tile) {
  std::size_t& seat = seats_[player];
  if (seat != no_seat) tiles_[seat / Tile::seats].taken ^= std::uint64_t{1} << (seat % Tile::seats);
  const unsigned free = std::countr_one(tiles_[tile].taken);
  if (free == Tile::seats) throw shardless::Error("more than 64 players stand in one tile");
  tiles_[tile].taken |= std::uint64_t{1} << free;
  tiles_[tile].newly_taken |= std::uint64_t{1} << free;
  tiles_[tile].players[free] = static_cast<std::uint32_t>(player);
  seat = (tile * Tile::seats) + free;
}

void Band::prepare(std::span<const Player> players, std::uint64_t tick) {
  constexpr float steps_per_metre = 100;
  constexpr float steps_per_radian = 128 / std::numbers::pi_v<float>;
  phase_ = tick % period_;
  const std::size_t first = phase_ * across * across;
  for (Tile& tile : std::span{tiles_}.subspan(first, across * across)) tile.newly_taken = 0;
  const auto line_of = [&](float place) {
    return std::min(static_cast<std::size_t>(place / tile_size), across - 1);
  };
  const unsigned width = record_bytes == 3 ? 9 : 12;
  const auto low_bits = [&](float steps) {
    return static_cast<std::uint32_t>(static_cast<int>(steps)) % (1U << width);
  };
  for (std::size_t index = phase_; index < players.size(); index += period_) {
    const Player& player = players[index];
    const std::size_t home = first + (line_of(player.y) * across) + line_of(player.x);
    if (seats_[index] / Tile::seats != home) take_seat(index, home);
    Tile& tile = tiles_[home];
    const std::size_t seat = seats_[index] % Tile::seats;
    tile.x[seat] = player.x;
    tile.y[seat] = player.y;
    tile.records[seat] = low_bits(player.x * steps_per_metre) |
                         (low_bits(player.y * steps_per_metre) << width) |
                         (low_bits(player.heading * steps_per_radian) << (2 * width));
  }
}

}  // namespace crowd::baseline
