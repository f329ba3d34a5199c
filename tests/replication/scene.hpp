#pragma once

#include "replication/test_server.hpp"

namespace shardless::test {

/// User 1's avatar, and entities that are named by the letters from `a`.
class Scene : public TestServer {
 public:
  explicit Scene(const std::vector<Position>& places, const ServerSetup& setup = {},
                 Position own = {510, 510})
      : TestServer(setup), avatar(spawn(own, avatar_of(1), Interest{})), player(join(1)) {
    for (const Position& place : places) ids_.push_back(spawn(place));
    step();
  }

  EntityId operator[](char name) const { return ids_.at(name - 'a'); }

  std::string seen() const {
    std::string names;
    for (std::size_t index = 0; index < ids_.size(); ++index) {
      if (player.sees(ids_[index])) names += static_cast<char>('a' + index);
    }
    return names;
  }
  std::string seen(const Interest& interest) {
    set(avatar, interest);
    step(3);
    return seen();
  }
  std::string seen(Constraint constraint) { return seen(watching(std::move(constraint))); }

  const EntityId avatar;
  Player& player;

 private:
  std::vector<EntityId> ids_;
};

}  // namespace shardless::test
