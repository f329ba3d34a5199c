#pragma once

#include <shardless/gateway/hooks.hpp>
#include <shardless/gateway/interest.hpp>
#include <shardless/sim/game.hpp>

namespace shardless {

// The three events come from the user, and go to that user's `Avatar`, or else to the background worker as
// `Unclaimed`. Each `Connected` is followed by one `Disconnected`, at least `settling_ticks` later.

struct Connected {
  /// What the token's minter put in.
  Bytes data{};

  static void describe(auto& field) { field("data", &Connected::data); }
};
/// The user has a new connection, before the old one was given up.
struct Reconnected {
  /// That of the new connection's token.
  Bytes data{};

  static void describe(auto& field) { field("data", &Reconnected::data); }
};
struct Disconnected {};

/// Time enough for a game to give a new user an avatar, which then gets the `Disconnected`.
inline constexpr std::uint64_t settling_ticks = 16;

/// The message that ends a connection for good: `send(client_of(user), Kick{"idle"})`.
struct Kick {
  std::string reason{};

  static void describe(auto& field) { field("reason", &Kick::reason); }
};

/// The component that shows a user the `owner_only` fields of an entity that is no avatar.
struct Owner {
  UserId user{};

  static void describe(auto& field) { field("user", &Owner::user); }
};

/// The component whose count a game raises to keep clients from gliding an entity to its new position.
struct Teleports {
  std::uint8_t count = 0;

  static void describe(auto& field) { field("count", &Teleports::count); }
};

struct GatewayOptions {
  /// For users whose avatar has no `Interest`, or who have no avatar.
  Interest interest = Interest{}.watch(where::everything());
  /// The most entity state that one client is sent.
  double bytes_per_second = 256'000;
  /// The most that one client may send in messages, on average over ten seconds.
  double input_bytes_per_second = 128'000;
  /// A longer move in one tick is a teleport. 0: the world's reach.
  double teleport_distance = 0;
  /// How long the users of a lost gateway have to come back before they count as disconnected.
  double reconnect_seconds = 15;
  /// Whether clients may call `watch_cells`, which shows them where the crowds are.
  bool shows_cells = false;
  /// Is called once for each gateway.
  std::function<std::unique_ptr<GatewayHooks>()> hooks{};
};

/// Gives the game clients. Throws `UsageError` for a mistake in the protocol.
void serve(Game& game, const Protocol& protocol, const GatewayOptions& options = {});

}  // namespace shardless
