#pragma once

#include <shardless/detail/base/codec.hpp>

namespace shardless::shooter {

/// How many ticks an input may be early or late, and how many a client repeats.
inline constexpr std::uint64_t input_window = 128;

/// The component with an entity's input for this tick. The engine writes it for an `Avatar`; the game may for
/// others.
///
/// If `Input` has an unsigned field `presses`, each of its bits is a press that is to act in just one tick.
template <class Input>
struct Controls {
  static constexpr std::string_view shardless_name = "Controls";

  Input input{};
  /// How many ticks before this one the player saw the others.
  float lag = 0;

  static void describe(auto& field) {
    field("input", &Controls::input);
    field("lag", &Controls::lag);
  }
};

/// A client's inputs for consecutive ticks.
template <class Input>
struct TimedInputs {
  static constexpr std::string_view shardless_name = "TimedInputs";

  std::uint64_t first_tick = 0;
  std::vector<Controls<Input>> inputs{};

  static void describe(auto& field) {
    field("first_tick", &TimedInputs::first_tick);
    field("inputs", &TimedInputs::inputs);
  }
};

/// The component in which the server tells a client how its inputs arrive. The engine adds it to an avatar
/// that has `Controls`, and the counts start then.
struct InputTiming {
  static constexpr double most_speed_change = 1.0 / 12;

  /// Inputs up to this tick need no repeating.
  std::uint64_t settled = 0;
  /// The latest tick that an input has come for.
  std::uint64_t newest = 0;
  /// By how many ticks the client's clock was wrong then, if that is too much for `speed`.
  std::int32_t jump = 0;
  /// For the client's clock, as a share of the tick rate.
  float speed = 1;
  /// How many inputs wait for later ticks.
  std::uint8_t buffered = 0;
  /// Ticks whose input was missing, from the first that was not.
  std::uint32_t guessed = 0;
  /// Those of them whose input has come since.
  std::uint32_t late = 0;
  /// Inputs whose `lag` was not believed.
  std::uint32_t doubted = 0;
  /// For the ids and random numbers of shared systems.
  std::uint64_t seed = 0;

  static void describe(auto& field) {
    field("settled", &InputTiming::settled);
    field("newest", &InputTiming::newest);
    field("jump", &InputTiming::jump);
    field("speed", &InputTiming::speed,
          ranged(1 - most_speed_change, 1 + most_speed_change, most_speed_change / 100));
    field("buffered", &InputTiming::buffered);
    field("guessed", &InputTiming::guessed);
    field("late", &InputTiming::late);
    field("doubted", &InputTiming::doubted);
    field("seed", &InputTiming::seed);
  }
};

}  // namespace shardless::shooter
