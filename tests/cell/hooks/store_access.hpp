#pragma once

#include "cell/support.hpp"

namespace shardless::test {

/// What a hook can do with entities, each in the way of one store. Games use `Position`, `Count`, `Log`
/// and `Red`.
struct StoreAccess {
  using Visit = detail::FunctionRef<void(EntityId, Position&, Count&, Log*, bool is_red)>;

  const char* name;
  void (*choose)(Game&);
  void (*each)(Cell&, Visit);
  std::optional<Count> (*ghost)(Cell&, EntityId);
  EntityId (*create)(Cell&, Position, Count);
  void (*destroy)(Cell&, EntityId);
  /// Adds or removes both the `Log` and `Red`.
  void (*equip)(Cell&, EntityId, std::optional<Log>);

  friend std::ostream& operator<<(std::ostream& out, const StoreAccess& store) { return out << store.name; }
};

/// Only with `WITH_ENTT`.
StoreAccess entt_store();

}  // namespace shardless::test
