#pragma once

#include "protocol.hpp"

#include <shardless/client/client.hpp>

namespace game {

/// Heads for the nearest coin in view.
inline void play_greedily(Client& client) {
  const std::optional<RemoteEntity> self = client.find(client.avatar());
  if (!self) return;
  const DVec3 here = self->get<Position>().value().xyz();
  std::optional<Vec2> nearest;
  for (const RemoteEntity& entity : client.entities()) {
    const Vec2 way{entity.get<Position>().value().xyz() - here};
    if (entity.has<Coin>() && (!nearest || length(way) < length(*nearest))) nearest = way;
  }
  client.send(Steer{nearest.value_or(Vec2{})});
}

}  // namespace game
