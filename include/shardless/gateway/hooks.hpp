#pragma once

#include <shardless/replicate/protocol.hpp>
#include <shardless/sim/destination.hpp>

namespace shardless {

/// What a game's own gateway code has of its gateway. Calls for a user who is not connected here do nothing.
class Relay {
 public:
  /// The tick that is being published.
  virtual std::uint64_t tick() const = 0;
  /// In ascending order.
  virtual std::vector<UserId> users() const = 0;
  /// Of the user's avatar.
  virtual std::optional<Position> position_of(UserId user) const = 0;
  /// The same. No id stands for the open world.
  virtual EntityId space_of(UserId user) const = 0;

  /// For `Client::on_bytes`. Throws `UsageError` past `ProtocolOptions::max_message`.
  virtual void send_bytes(UserId user, std::span<const std::byte> bytes, Reliability reliability) = 0;
  /// A message of `Protocol::to_clients`.
  template <class Content>
  void send(UserId user, const Content& message) {
    send_encoded(user, detail::type_name<Content>(), encode(message));
  }
  virtual void kick(UserId user, std::string reason) = 0;

 protected:
  ~Relay() = default;

 private:
  virtual void send_encoded(UserId user, std::string_view type, const Bytes& bytes) = 0;
};

/// A game's own code in each gateway, which runs on one thread while the world goes on. Nothing that it does
/// reaches the world, and what it throws is logged.
class GatewayHooks {
 public:
  GatewayHooks() = default;
  GatewayHooks(const GatewayHooks&) = delete;
  GatewayHooks& operator=(const GatewayHooks&) = delete;
  virtual ~GatewayHooks() = default;

  virtual void on_connect(Relay& /*relay*/, UserId /*user*/) {}
  virtual void on_disconnect(Relay& /*relay*/, UserId /*user*/) {}
  /// For each `Cell::tell_gateways` of the tick, in no particular order.
  virtual void on_cell_bytes(Relay& /*relay*/, const CellInfo& /*cell*/,
                             std::span<const std::byte> /*bytes*/) {}
  /// After those.
  virtual void on_tick(Relay& /*relay*/) {}
};

}  // namespace shardless
