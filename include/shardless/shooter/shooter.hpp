#pragma once

// Timed inputs, prediction and lag compensation, for a server and its clients alike.

#include <shardless/detail/shooter/input_buffer.hpp>
#include <shardless/gateway/serve.hpp>
#include <shardless/shooter/hit_points.hpp>
#include <shardless/shooter/prediction.hpp>

namespace shardless {
namespace shooter {

struct ShooterOptions {
  HitscanOptions hitscan{};
};

}  // namespace shooter

namespace detail {

Game shooter_game(WorldOptions world, const shooter::ShooterOptions& options);
Protocol shooter_protocol(const ProtocolOptions& options);

}  // namespace detail

namespace shooter {

/// A game that takes timed inputs of this type, one for each tick, and has `Hitscan` and `HitPoints`.
template <class Input>
Game game(const WorldOptions& world = {}, const ShooterOptions& options = {}) {
  Game made = detail::shooter_game(world, options);
  made.system("open inputs", detail::open_inputs<Input>).system("take inputs", detail::take_inputs<Input>);
  // A user may have no avatar.
  made.message<TimedInputs<Input>>({.needs_reader = false});
  made.message<detail::PressesTaken>({.needs_reader = false});
  return made;
}

/// A protocol with all that such a game needs.
template <class Input>
Protocol protocol(const ProtocolOptions& options = {}) {
  // Each packet repeats what a dropped one had, so this serves faster worlds too.
  constexpr double packets_per_second = 300;
  return detail::shooter_protocol(options).from_clients<TimedInputs<Input>>(
      {.reliability = Reliability::unreliable, .per_second = packets_per_second});
}

}  // namespace shooter
}  // namespace shardless
