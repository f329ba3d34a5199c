#pragma once

#include "cell/store_adapter.hpp"

#include <shardless/entt/store.hpp>

namespace shardless {

/// Keeps an `entt::registry` in step with one cell. It does nothing until a hook asks for the registry.
class RegistryAdapter final : public StoreAdapter {
 public:
  RegistryAdapter(CellData& cell, std::span<const detail::Pool> pools);
  ~RegistryAdapter() override;

  /// Brings the registry up to date, once in each call of a hook.
  entt::registry& open(SystemRun& hook, bool for_writing);
  entt::entity find(EntityId id) const;

  void end_hook(SystemRun& hook) override;
  void defer_changes() override;
  void forget_changes() override;
  std::uint64_t openings() const override { return openings_; }

 private:
  struct Pool {
    TypeIndex component;
    entt::sparse_set* values;
  };
  struct RegistryEntity {
    EntityId id;
    entt::entity handle = entt::null;
  };

  static void refuse_too_many(std::size_t entities);
  void give_id(entt::registry& registry, entt::entity entity);
  entt::entity make_entity(entt::entity known, EntityId id, bool is_ghost);
  void copy_row(const Rows& rows, std::uint32_t row, entt::entity handle);
  bool is_in_registry(const Table& table) const;

  void load_entities();
  void load_values();
  void load_ghosts();
  void hide_excluded(const SystemRun& hook);
  void reveal_excluded();
  void store_values(Table& table, const Pool& pool, const SystemRun& hook);
  void refuse_unknown_pools();
  void defer_for_row(const detail::Batch& batch, const Table& table, std::uint32_t row);
  void defer_spawn(const RegistryEntity& created, detail::Row parent);

  CellData* cell_;
  entt::registry registry_;
  std::vector<Pool> pools_;
  std::vector<const entt::sparse_set*> known_pools_;

  absl::flat_hash_map<std::uint64_t, entt::entity> handles_;
  /// For each row of each table, as of `loaded_`.
  std::vector<std::vector<RegistryEntity>> entities_by_row_;
  /// A ghost has several if a wrapping world shows it in several places.
  absl::flat_hash_map<std::uint64_t, std::vector<entt::entity>> ghosts_;
  /// Those that the game made in this tick.
  std::vector<RegistryEntity> created_;
  /// Those that may have left the cell without ever being among `entities_by_row_`.
  std::vector<RegistryEntity> unseen_;

  /// Those that pass for ghosts during this hook, since they are left out of the tick after a fault.
  std::vector<Location> hidden_;
  std::uint64_t openings_ = 0;
  Stamp loaded_ = 0;
  std::optional<std::uint64_t> ghosts_tick_;
  /// The hook that has the registry now.
  SystemRun* hook_ = nullptr;
  bool making_entity_ = false;
  bool hook_writes_ = false;
  bool tick_writes_ = false;
};

}  // namespace shardless
