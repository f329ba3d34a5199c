#pragma once

#include <shardless/sim/game.hpp>

/// Leaving a system out of some ticks, which gets a world past a tick in which it throws.
namespace shardless::persistence {

struct SkippedSystem {
  std::string name;
  std::uint64_t tick = 0;
  /// Whether it stays out of all later ticks too.
  bool is_permanent = false;

  bool covers(std::uint64_t first, std::uint64_t last) const {
    return tick <= last && (is_permanent || tick >= first);
  }
  friend auto operator<=>(const SkippedSystem&, const SkippedSystem&) = default;
};

/// Such as `pay@12,make keys@40-`. Throws an `InputError` that reads on from a flag's name.
std::vector<SkippedSystem> parse_skips(std::string_view text);
std::string skips_text(std::span<const SkippedSystem> skips);

/// Whether the game has a system of this name that runs in ticks.
bool can_skip(const Game& game, std::string_view name);
/// Adds to what the game skips. Throws `InputError` for a system that it cannot skip.
Game with_skips(Game game, std::span<const SkippedSystem> skips);
/// In a fixed order.
std::vector<SkippedSystem> skips_of(const Game& game);

}  // namespace shardless::persistence
