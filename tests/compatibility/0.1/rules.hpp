// A game as release 0.1 lets one write it. Crates lie on a deck, drift when a player shoves, and open later.
#pragma once

#include <shardless/shardless.hpp>
#include <shardless/shooter/shooter.hpp>

namespace ferry {

using namespace shardless;

inline constexpr int crate_count = 60;
inline constexpr std::uint64_t ticks_to_open = 600;

struct Stick {
  Vec2 move{};
  std::uint8_t presses = 0;

  static void describe(auto& field) {
    field("move", &Stick::move);
    field("presses", &Stick::presses);
  }
};

struct Parcel {
  float weight = 0;
  std::optional<std::int16_t> code{};

  friend bool operator==(const Parcel&, const Parcel&) = default;
  static void describe(auto& field) {
    field("weight", &Parcel::weight);
    field("code", &Parcel::code);
  }
};

struct Crate {
  std::string label{};
  std::int8_t tilt = 0;
  std::uint64_t serial = 0;
  bool is_open = false;
  std::vector<Parcel> parcels{};
  std::array<double, 2> size{};

  friend bool operator==(const Crate&, const Crate&) = default;
  static void describe(auto& field) {
    field("label", &Crate::label);
    field("tilt", &Crate::tilt, ranged(-100, 100));
    field("serial", &Crate::serial);
    field("is_open", &Crate::is_open);
    field("parcels", &Crate::parcels);
    field("size", &Crate::size);
  }
};

/// The server sends it back.
struct Note {
  std::string text{};
  std::vector<Parcel> parcels{};
  std::int64_t number = 0;
  EntityId about{};

  static void describe(auto& field) {
    field("text", &Note::text);
    field("parcels", &Note::parcels);
    field("number", &Note::number);
    field("about", &Note::about);
  }
};

/// Throws the player back by three metres, sets the crates adrift, and sinks one.
struct Shove {
  EntityId sunk{};
  static void describe(auto& field) { field("sunk", &Shove::sunk); }
};

struct Visits {
  std::uint32_t count = 0;
  static void describe(auto& field) { field("count", &Visits::count); }
};

Protocol protocol();
Game make_game(double spacing = 2);

}  // namespace ferry
