#pragma once

#include "map.hpp"

namespace arena {

/// A player that runs about, and shoots at the enemies that it sees. It predicts, like any client.
class Robot {
 public:
  /// The client must outlive it.
  Robot(Client& client, Random random) : client_(&client), random_(random) {}

  /// In place of `Client::update`.
  void update();
  /// Null until it has the map.
  Prediction<Command>* prediction() { return prediction_ ? &*prediction_ : nullptr; }

 private:
  Command decide();
  EntityId nearest_enemy(DVec2 at, Team team) const;

  Client* client_;
  Random random_;
  Map map_;
  std::optional<Prediction<Command>> prediction_;
  DVec2 heading_{1, 0};
  EntityId enemy_;
};

}  // namespace arena
