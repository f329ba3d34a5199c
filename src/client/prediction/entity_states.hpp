#pragma once

#include "base/fields/schema.hpp"
#include "cell/plan/engine_components.hpp"
#include "client/prediction/encoded_components.hpp"

#include <map>

namespace shardless::shooter {

/// Some of the components of one of a client's entities.
struct EntityState {
  /// A steered entity gets the client's inputs. A local one was spawned by a client-only system.
  enum class Role : std::uint8_t { local, owned, steered };

  Role role = Role::owned;
  EncodedComponents values{};

  friend bool operator==(const EntityState&, const EntityState&) = default;
};

using EntityStates = std::map<EntityId, EntityState>;

/// Names the first field in which they differ. Null stands for an entity that is not there.
std::string describe_difference(const Schema& components, const EntityState* right, const EntityState* wrong);

inline EntityId space_in(const EntityState& state) {
  const auto bytes = state.values.find(in_space_component);
  return bytes ? decode<InSpace>(*bytes).space : EntityId{};
}

inline const EntityState* find_in(const EntityStates& states, EntityId id) {
  const auto found = states.find(id);
  return found != states.end() ? &found->second : nullptr;
}

}  // namespace shardless::shooter
