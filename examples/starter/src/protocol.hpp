// What the server and its clients tell each other.
#pragma once

#include <shardless/replicate/protocol.hpp>

namespace game {

using namespace shardless;

struct Coin {};

struct Score {
  std::uint32_t coins = 0;
  static void describe(auto& field) { field("coins", &Score::coins); }
};

/// Where a player wants to go. At a length of one, that is at full speed.
struct Steer {
  Vec2 direction{};
  static void describe(auto& field) { field("direction", &Steer::direction); }
};

inline Protocol protocol() {
  return Protocol{}.replicate<Coin, Score>().from_clients<Steer>({.reliability = Reliability::unreliable});
}

}  // namespace game
