#pragma once

#include <shardless/detail/cell/hook_definition.hpp>
#include <shardless/sim/layer.hpp>
#include <shardless/sim/migration.hpp>
#include <shardless/sim/predicted.hpp>
#include <shardless/sim/service.hpp>
#include <shardless/sim/world_options.hpp>

#include <memory>

namespace shardless::detail {

struct ResourceDefinition {
  enum class Kind : std::uint8_t { singleton, asset, global };

  Kind kind;
  std::type_index type;
  std::string_view name;
  /// The asset, or the value that a global starts with, or a singleton starts each tick with.
  std::shared_ptr<const void> value;
  std::shared_ptr<void> (*clone)(const void* value) = nullptr;
  std::uint64_t content_hash = 0;
  /// Only for a global.
  const ValueType* plain_data = nullptr;
  /// A global that is too large to send to all workers whenever it changes.
  bool background_only = false;
};

struct ComponentDefinition {
  const ValueType* type;
  std::optional<double> reach;
  bool ghosted;
  bool transient = false;
};

struct MessageDefinition {
  const ValueType* type;
  std::optional<std::uint32_t> inbox_limit;
  bool needs_reader = true;
};

class StoreAdapterFactory;
struct GatewayDefinition;

/// Everything that a `Game` was told, in the order it was told.
struct GameDefinition {
  WorldOptions world;
  std::vector<ComponentDefinition> components{};
  std::vector<ResourceDefinition> resources{};
  std::vector<SystemDefinition> start_systems{};
  std::vector<SystemDefinition> systems{};
  std::vector<SystemDefinition> background_systems{};
  /// No world runs these.
  std::vector<SystemDefinition> client_systems{};
  std::vector<MessageDefinition> messages{};
  std::vector<HooksDefinition> hooks{};
  std::vector<Derivation> derivations{};
  std::vector<LayerDefinition> layers{};
  std::vector<Box> whole_regions{};
  std::vector<ServiceDefinition> services{};
  Migrations migrations{};
  /// Null for the built-in store alone.
  std::shared_ptr<const StoreAdapterFactory> store{};
  /// Null unless the game has clients; see `serve`.
  std::shared_ptr<const GatewayDefinition> gateway{};
  /// The messages that may be sent to clients, and how many bytes one may have.
  std::vector<const ValueType*> client_bound{};
  std::size_t max_client_bound = 0;
  /// The engine's own messages that an avatar gets again if it loses the tick in which they came. The first
  /// tells it that its user has left.
  std::vector<const ValueType*> session_events{};
  /// For the whole world. Only tests change it.
  std::uint64_t max_timers = std::uint64_t{1} << 27U;
  /// For the replicated components that have a packing.
  std::vector<Rounding> roundings{};
  /// Clients get positions as multiples of this. 0 unless the game has clients.
  double position_step = 0;
  /// Clients glide no longer move of one tick. 0: the world's reach.
  double teleport_distance = 0;

  /// Inlined several times in a row, it makes GCC 14 warn of an overflow that is not there.
  [[gnu::noinline]] void add_component(const ComponentDefinition& component) {
    components.push_back(component);
  }
};

}  // namespace shardless::detail
