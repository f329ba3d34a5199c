#pragma once

#include <shardless/sim/destination.hpp>

#include <string>

namespace shardless {

/// How many messages of one sender may fail at one receiver in a tick. Its later ones are not tried.
inline constexpr std::uint32_t max_failed_messages = 256;
/// A fault's `problem` is cut to this many bytes.
inline constexpr std::size_t max_problem_bytes = 1000;

/// A mistake of the game's that the world has survived.
struct Fault {
  /// What the world went on without.
  enum class Cost : std::uint8_t {
    /// All that the entity did in this tick.
    tick,
    /// The same, and the entity has the `SetAside` tag.
    set_aside,
    /// The message that was being read. Its receiver ran as if it had not come.
    message,
    /// This system's work for an avatar that had lost the tick before too.
    system,
    /// One send, spawn, edit, link or call of a hook.
    action,
  };

  /// None if no entity was at work.
  EntityId entity{};
  std::string system{};
  std::string problem{};
  /// The user whose message was being read, or else the one whose avatar the entity is. Zero for none.
  UserId user{};
  Cost cost = Cost::tick;

  friend auto operator<=>(const Fault&, const Fault&) = default;
  static void describe(auto& field) {
    field("entity", &Fault::entity);
    field("system", &Fault::system);
    field("problem", &Fault::problem);
    field("user", &Fault::user);
    field("cost", &Fault::cost);
  }
};

/// Says it in words, such as "its tick is taken back".
std::string_view to_string(Fault::Cost cost);

}  // namespace shardless
