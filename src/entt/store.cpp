#include "cell/systems/system_run.hpp"
#include "entt/registry_adapter.hpp"

#include <shardless/core/error.hpp>

namespace shardless {
namespace {

class RegistryAdapterFactory final : public detail::StoreAdapterFactory {
 public:
  explicit RegistryAdapterFactory(std::vector<detail::Pool> pools) : pools_(std::move(pools)) {}

  std::unique_ptr<StoreAdapter> make(CellData& cell) const override {
    return std::make_unique<RegistryAdapter>(cell, pools_);
  }

 private:
  std::vector<detail::Pool> pools_;
};

RegistryAdapter& adapter_of(const Cell& cell) {
  auto* adapter = dynamic_cast<RegistryAdapter*>(cell.run().cell().adapter.get());
  if (adapter == nullptr) throw UsageError("the game has no registry; call use_entt<Components...>(game)");
  return *adapter;
}

}  // namespace

void detail::use_entt(Game& game, std::vector<Pool> pools) {
  GameDefinition& definition = game.definition();
  if (definition.store) throw UsageError("use_entt is called twice; list all components in one call");
  for (const Pool& pool : pools) {
    if (pool.type != nullptr) definition.components.push_back({pool.type, std::nullopt, pool.ghosted});
  }
  definition.store = std::make_shared<RegistryAdapterFactory>(std::move(pools));
}

entt::registry& registry_of(Cell& cell) { return adapter_of(cell).open(cell.run(), true); }

const entt::registry& registry_of(const Cell& cell) { return adapter_of(cell).open(cell.run(), false); }

entt::entity entt_entity(const Cell& cell, EntityId id) {
  registry_of(cell);
  return adapter_of(cell).find(id);
}

}  // namespace shardless
