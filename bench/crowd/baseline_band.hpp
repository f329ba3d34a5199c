// The baseline's shared state for one distance band.
#pragma once

#include "scenes.hpp"

#include <array>
#include <span>

namespace crowd::baseline {

struct Player {
  float x = 0;
  float y = 0;
  float heading = 0;
  float turn = 0;
};

/// Players of one square who are due in the same ticks. Each keeps its seat while it stays in the square.
struct alignas(64) Tile {
  static constexpr unsigned seats = 64;

  std::array<float, seats> x{};
  std::array<float, seats> y{};
  std::array<std::uint32_t, seats> records{};
  std::array<std::uint32_t, seats> players{};
  std::uint64_t taken = 0;
  /// The seats that have another player than in the last turn.
  std::uint64_t newly_taken = 0;
};

class Band {
 public:
  /// It holds those who are farther away than `inner`.
  Band(const Rule& rule, double inner, double side, std::size_t players);

  /// Seats the players who are due in this tick, and encodes their records.
  void prepare(std::span<const Player> players, std::uint64_t tick);

  /// Those of the prepared tick, row by row.
  const Tile* tiles() const { return &tiles_[phase_ * across * across]; }
  /// What the client saw in the last turn of those tiles, by their row and column modulo `window`.
  std::uint64_t* masks(std::size_t client) {
    return &masks_[((phase_ * seats_.size()) + client) * window * window];
  }

  float side;
  float radius;
  float inner_square;
  /// With nine low bits of each coordinate at 10 Hz and more, and else with twelve.
  unsigned record_bytes;
  /// Tiles along a side of the world, and of a view. The first is a multiple of the second.
  std::size_t across = 0;
  std::size_t window = 0;
  float tile_size = 0;

 private:
  static constexpr std::size_t no_seat = SIZE_MAX;

  void take_seat(std::size_t player, std::size_t tile);

  std::size_t period_;
  std::size_t phase_ = 0;
  std::vector<Tile> tiles_;
  /// By player, counted through all tiles.
  std::vector<std::size_t> seats_;
  std::vector<std::uint64_t> masks_;
};

/// What one client is sent in one tick.
struct Payload {
  static constexpr std::size_t slack = 64;

  explicit Payload(std::size_t players) : bytes((16 * players) + slack), records(players + slack) {}

  std::vector<unsigned char> bytes;
  std::size_t size = 0;
  /// Of the band that is being written.
  std::vector<std::uint32_t> records;
};

/// Adds the seats that have entered or left the client's view of the band, and then the records of all in
/// that view. Returns how many records.
std::size_t write_view(Band& band, std::size_t client, const Player& viewer, Payload& payload);

}  // namespace crowd::baseline
