// All that passes between the arena's server and its clients.
#pragma once

#include <shardless/shooter/shooter.hpp>

namespace arena {

using namespace shardless;
using namespace shardless::shooter;

/// Positions are whole multiples of it, which doubles hold exactly.
inline constexpr double grain = 1.0 / 256;

/// A player can give all but the last.
enum class Order : std::uint8_t { follow, move, stop, defend, attack, build, retreat, recruit, roam };

enum class Press : std::uint8_t { rocket, dash, freeze, heal, summon, swap, defect, first_order };

constexpr std::uint16_t bit_of(Press press) { return 1U << static_cast<unsigned>(press); }
constexpr std::uint16_t bit_of(Order order) {
  return bit_of(Press::first_order) << static_cast<unsigned>(order);
}

struct Command {
  /// Only their direction counts.
  std::int8_t move_x = 0;
  std::int8_t move_y = 0;
  /// From the body to the pointer, in centimetres.
  std::int16_t aim_x = 0;
  std::int16_t aim_y = 0;
  bool trigger = false;
  std::uint16_t presses = 0;

  DVec2 move() const { return {move_x, move_y}; }
  DVec2 aim() const { return DVec2{aim_x, aim_y} / 100.0; }
  bool pressed(auto button) const { return (presses & bit_of(button)) != 0; }

  void move_along(DVec2 way) {
    const DVec2 scaled = way == DVec2{} ? way : round(way * (100 / length(way)));
    move_x = static_cast<std::int8_t>(scaled.x);
    move_y = static_cast<std::int8_t>(scaled.y);
  }
  void aim_at(DVec2 offset) {
    const DVec2 scaled = round(offset * std::min(100.0, INT16_MAX / length(offset)));
    aim_x = static_cast<std::int16_t>(scaled.x);
    aim_y = static_cast<std::int16_t>(scaled.y);
  }

  friend bool operator==(const Command&, const Command&) = default;
  static void describe(auto& field) {
    field("move_x", &Command::move_x);
    field("move_y", &Command::move_y);
    field("aim_x", &Command::aim_x);
    field("aim_y", &Command::aim_y);
    field("trigger", &Command::trigger);
    field("presses", &Command::presses);
  }
};

using Hands = Controls<Command>;

/// A small state machine. It names the tick of its next step and counts nothing down, so it is sent only when
/// it changes phase.
struct Ability {
  enum class Phase : std::uint8_t { ready, active, recovering };
  /// In ticks.
  struct Timing {
    std::uint32_t active;
    std::uint32_t recovering;
  };

  Phase phase = Phase::ready;
  std::uint64_t until = 0;

  /// Call it in every tick. Returns whether it has just begun.
  bool run(std::uint64_t tick, Timing timing, bool is_wanted) {
    if (phase == Phase::active && tick >= until) *this = {Phase::recovering, tick + timing.recovering};
    if (phase == Phase::recovering && tick >= until) phase = Phase::ready;
    if (phase != Phase::ready || !is_wanted) return false;
    *this = {Phase::active, tick + timing.active};
    return true;
  }

  static void describe(auto& field) {
    field("phase", &Ability::phase, flags(2));
    field("until", &Ability::until);
  }
};

struct Dash {
  Ability ability{};
  std::int8_t x = 0;
  std::int8_t y = 0;

  static void describe(auto& field) {
    field("ability", &Dash::ability);
    field("x", &Dash::x);
    field("y", &Dash::y);
  }
};

struct Arms {
  Ability rifle{};
  Ability launcher{};
  Ability freezer{};
  Ability healer{};

  static void describe(auto& field) {
    field("rifle", &Arms::rifle);
    field("launcher", &Arms::launcher);
    field("freezer", &Arms::freezer);
    field("healer", &Arms::healer);
  }
};

/// What others have done to a body. Only the server writes it.
struct Status {
  std::uint64_t frozen_until = 0;
  bool is_dead = false;
  EntityId killer{};

  bool can_act(std::uint64_t tick) const { return !is_dead && tick >= frozen_until; }

  static void describe(auto& field) {
    field("frozen_until", &Status::frozen_until);
    field("is_dead", &Status::is_dead);
    field("killer", &Status::killer);
  }
};

/// The bit of `HitShape::groups` beside those of the two teams.
inline constexpr std::uint32_t scenery_group = 4;

struct Team {
  std::uint8_t id = 0;

  Team other() const { return {static_cast<std::uint8_t>(id ^ 1U)}; }
  std::uint32_t group() const { return 1U << (id & 1U); }

  friend bool operator==(Team, Team) = default;
  static void describe(auto& field) { field("id", &Team::id, flags(1)); }
};

struct Look {
  float radians = 0;

  static void describe(auto& field) { field("radians", &Look::radians, angle(8)); }
};

/// Whom a body serves.
struct Badge {
  /// None for a free one.
  UserId commander{};
  /// Whether the commander is in it.
  bool is_player = false;
  Order order = Order::roam;
  /// Of a player.
  std::uint8_t followers = 0;

  static void describe(auto& field) {
    field("commander", &Badge::commander);
    field("is_player", &Badge::is_player);
    field("order", &Badge::order, flags(4));
    field("followers", &Badge::followers);
  }
};

struct Rocket {
  /// In each tick.
  Vec2 step{};
  std::uint64_t until = 0;
  EntityId by{};

  static void describe(auto& field) {
    field("step", &Rocket::step);
    field("until", &Rocket::until);
    field("by", &Rocket::by);
  }
};

/// A box that bodies cannot enter.
struct Obstacle {
  enum class Kind : std::uint8_t { door, crate, barricade };

  Vec2 half{};
  /// How it has moved in that tick, in grains. A client, whose copy is old, goes on from there.
  std::uint64_t moved_tick = 0;
  std::int8_t drift_x = 0;
  std::int8_t drift_y = 0;
  Kind kind = Kind::crate;
  bool is_solid = true;

  static void describe(auto& field) {
    field("half", &Obstacle::half);
    field("moved_tick", &Obstacle::moved_tick);
    field("drift_x", &Obstacle::drift_x);
    field("drift_y", &Obstacle::drift_y);
    field("kind", &Obstacle::kind, flags(2));
    field("is_solid", &Obstacle::is_solid);
  }
};

/// It ferries bodies over the lava. Its place follows from the tick.
struct Platform {};

/// On the one entity that all clients have, with `Scores`.
struct Layout {
  /// Along each side.
  std::uint32_t blocks = 0;
  /// The tiles of one block; see `Map`.
  std::vector<std::string> rows{};

  static void describe(auto& field) {
    field("blocks", &Layout::blocks);
    field("rows", &Layout::rows);
  }
};

struct Scores {
  /// By team.
  std::array<std::uint32_t, 2> kills{};

  static void describe(auto& field) { field("kills", &Scores::kills); }
};

/// The effect of a rifle shot.
struct Streak {
  Vec2 from{};
  Vec2 to{};

  static void describe(auto& field) {
    field("from", &Streak::from);
    field("to", &Streak::to);
  }
};

/// What acts on all bodies within a radius. It is both a message and an effect.
struct Pulse {
  enum class Kind : std::uint8_t { blast, freeze, heal };

  Kind kind = Kind::blast;
  Vec2 centre{};
  float radius = 0;
  Team team{};
  EntityId by{};

  static void describe(auto& field) {
    field("kind", &Pulse::kind);
    field("centre", &Pulse::centre);
    field("radius", &Pulse::radius);
    field("team", &Pulse::team);
    field("by", &Pulse::by);
  }
};

Protocol protocol();

}  // namespace arena
