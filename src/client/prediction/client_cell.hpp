#pragma once

#include "cell/cell_data.hpp"
#include "client/prediction/entity_states.hpp"
#include "client/replica/replica.hpp"

namespace shardless::shooter {

/// The one cell of a predicting client, for one connection. It owns the predicted entities, and the replica's
/// others are its ghosts.
class ClientCell {
 public:
  using OnMessage = FunctionRef<void(const ValueType& type, const MessageRef& message)>;

  /// Throws `UsageError` for a mistake in the game.
  ClientCell(const Game& game, const Protocol& protocol, const protocol::WireSchema& schema,
             const ValueType& controls, UserId user);

  void set_seed(std::uint64_t shared_seed) { environment_.shared_seed = shared_seed; }
  const Schema& components() const { return plan_.components; }
  bool is_replicated(TypeIndex component) const { return replicated_.has(component); }
  bool is_predicted(TypeIndex component) const { return predicted_.has(component); }

  /// The predicted components of the predicted entities.
  EntityStates predicted() const { return save(true); }
  /// All else, which a rollback leaves alone.
  EntityStates rest() const { return save(false); }
  /// Of `rest` it takes the local entities, and what belongs to those of `predicted`.
  void load(const EntityStates& predicted, const EntityStates& rest = {});
  std::optional<Bytes> bytes_of(EntityId id, const ValueType& type) const;
  std::vector<EntityId> ids() const;

  /// The predicted components of one of the server's entities.
  EntityState state_of(const client_side::Replica& replica, const client_side::ReplicaEntity& entity) const;
  /// Brings up to date the ghosts, and the server's components that only client-only systems read.
  void follow(const client_side::Replica& replica);

  /// Runs a tick. A replay leaves out the client-only systems. `on_message` gets all that is sent.
  void step(std::uint64_t tick, const Bytes& controls, bool is_replay, OnMessage on_message);

 private:
  EntityStates save(bool predicted) const;
  void insert(EntityId id, const EntityState& state);
  /// The local entities of other spaces go.
  void enter_space(EntityId space);
  void replace_ghosts(const client_side::Replica& replica);
  void follow_unpredicted(const client_side::Replica& replica);

  bool is_replaying_ = false;
  Plan plan_;
  UserId user_;
  TypeIndex controls_;
  TypeIndex tag_;
  TypeIndex owner_;
  ComponentSet given_;
  ComponentSet replicated_;
  ComponentSet predicted_;
  ComponentSet followed_;
  Executor executor_{1};
  Environment environment_;
  CellData cell_;

  /// That of the ghosts.
  EntityId space_;
  /// By the parts that an entity has: all its components, and those that its ghost carries.
  absl::flat_hash_map<protocol::PartMask, std::pair<ComponentSet, ComponentSet>> ghost_kinds_;
  /// It changes with the ghosts.
  std::uint64_t ghosts_hash_ = 0;
};

}  // namespace shardless::shooter
