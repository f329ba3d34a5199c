#pragma once

#include <shardless/detail/base/codec.hpp>
#include <shardless/sim/destination.hpp>

namespace shardless::replication {

/// Random, and never 0. A gateway that starts afresh has another.
using GatewayId = std::uint64_t;

/// Where a user is connected. The types of this file are stored in worlds.
struct UserSession {
  /// 0 once the connection has gone.
  GatewayId gateway = 0;
  /// It stays if it has gone with its gateway.
  std::uint64_t connection = 0;
  /// The `Disconnected` comes no sooner than in this tick.
  std::uint64_t until = 0;

  static void describe(auto& field) {
    field("gateway", &UserSession::gateway);
    field("connection", &UserSession::connection);
    field("until", &UserSession::until);
  }
};

/// The global of the users that the game has had a `Connected` for, and no `Disconnected` yet. As part of the
/// world, it is exact after any recovery.
struct UserSessions {
  std::map<UserId, UserSession> by_user{};

  static void describe(auto& field) { field("by_user", &UserSessions::by_user); }
};

/// The input, from the user, that keeps it so.
struct UserSessionChange {
  std::optional<UserSession> session{};

  static void describe(auto& field) { field("session", &UserSessionChange::session); }
};

}  // namespace shardless::replication
