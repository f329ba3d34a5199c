#pragma once

#include <shardless/sim/envelope.hpp>

#include <array>

namespace shardless::persistence {

/// The tick at whose end a call becomes open.
inline std::uint64_t opening_tick(const detail::Envelope& call) {
  return call.sent + (call.role == detail::Envelope::Role::plain ? call.ticks - 1 : 0);
}

/// What makes the keys that a world gives its services its own. It is stored with the world, but is no part
/// of its state.
struct CallKeys {
  std::array<std::uint64_t, 2> secret{};
  /// A call that was opened before this tick may have been made already, with its bare id as its key.
  std::uint64_t first_tick = 0;

  /// With a secret from the system's entropy.
  static CallKeys draw(std::uint64_t first_tick);

  std::uint64_t key_of(const detail::Envelope& call) const;

  friend bool operator==(const CallKeys&, const CallKeys&) = default;
  static void describe(auto& field) {
    field("secret", &CallKeys::secret);
    field("first_tick", &CallKeys::first_tick);
  }
};

}  // namespace shardless::persistence
