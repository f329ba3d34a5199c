#include "entt/registry_mirror.hpp"
#include "sim/system_run.hpp"

#include <shardless/core/error.hpp>

namespace shardless {
namespace {

class RegistryMaker final : public detail::MirrorMaker {
 public:
  explicit RegistryMaker(std::vector<detail::Pool> pools) : pools_(std::move(pools)) {}

  std::unique_ptr<Mirror> make(CellData& cell) const override {
    return std::make_unique<RegistryMirror>(cell, pools_);
  }

 private:
  std::vector<detail::Pool> pools_;
};

RegistryMirror& mirror_of(const Cell& cell) {
  auto* mirror = dynamic_cast<RegistryMirror*>(cell.run().cell().mirror.get());
  if (mirror == nullptr) throw UsageError("the game has no registry; call use_entt<Components...>(game)");
  return *mirror;
}

}  // namespace

void detail::use_entt(Game& game, std::vector<Pool> pools) {
  GameDefinition& definition = game.definition();
  if (definition.store) throw UsageError("use_entt is called twice; list all components in one call");
  for (const Pool& pool : pools) {
    if (pool.type != nullptr) definition.components.push_back({pool.type, std::nullopt, pool.ghosted});
  }
  definition.store = std::make_shared<RegistryMaker>(std::move(pools));
}

entt::registry& registry_of(Cell& cell) { return mirror_of(cell).open(cell.run(), true); }

const entt::registry& registry_of(const Cell& cell) { return mirror_of(cell).open(cell.run(), false); }

entt::entity entt_entity(const Cell& cell, EntityId id) {
  registry_of(cell);
  return mirror_of(cell).find(id);
}

}  // namespace shardless
