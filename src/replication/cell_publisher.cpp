#include "replication/cell_publisher.hpp"

#include "replication/entity_writing.hpp"

namespace shardless::replication {
namespace {

ComponentSet published_components(const ReplicationSchema& schema, const Table& table) {
  return schema.cached | personal_components(schema, table.components());
}

/// An entity that is set aside has left the game, as far as clients go.
bool is_published(const Table& table) { return !table.components().has(set_aside_component); }

std::vector<Location> named_in(const SubscriptionSet& subscriptions, const Store& store) {
  std::vector<Location> named;
  for (const std::uint64_t id : subscriptions.entities()) {
    if (const auto location = store.find({id})) named.push_back(*location);
  }
  return named;
}

}  // namespace

/// Writes those of the rows that are subscribed to: whole if they are new, and else what has changed.
class CellPublisher::TableWriter {
 public:
  TableWriter(CellPublisher& publisher, const ReplicationSchema& schema, const Table& table, Stamp since)
      : publisher_(&publisher),
        schema_(&schema),
        table_(&table),
        published_(published_components(schema, table)) {
    (published_ & table.components()).each([&](TypeIndex component) {
      if (table.changed({component}, since)) changed_.add(component);
    });
    has_changed_ = table.changed(published_, since);
  }

  void add(std::uint32_t row) {
    const auto [entry, is_new] = publisher_->sent_.try_emplace(table_->rows().ids()[row].value);
    Sent& sent = entry->second;
    if (std::exchange(sent.covered_at, publisher_->since_) == publisher_->since_) return;
    if (is_new) sent.slot = allocate_slot();
    const PublishedRow published{row, sent.slot * schema_->components.size()};
    if (std::exchange(sent.table, table_->index()) != table_->index() || is_new ||
        table_->serial() > publisher_->tables_version_) {
      new_rows_.push_back(published);
    } else if (has_changed_) {
      known_rows_.push_back(published);
    }
  }

  void write(AttachmentChains& chains) const {
    write_entities(*schema_, table_->rows(), new_rows_, published_, true, publisher_->digests_, chains,
                   publisher_->entities);
    write_entities(*schema_, table_->rows(), known_rows_, changed_, false, publisher_->digests_, chains,
                   publisher_->entities);
  }

 private:
  std::uint32_t allocate_slot() const {
    std::vector<std::uint32_t>& free_slots = publisher_->free_slots_;
    if (free_slots.empty()) {
      const std::size_t each = schema_->components.size();
      free_slots.push_back(static_cast<std::uint32_t>(publisher_->digests_.size() / each));
      publisher_->digests_.resize(publisher_->digests_.size() + each);
    }
    const std::uint32_t slot = free_slots.back();
    free_slots.pop_back();
    return slot;
  }

  CellPublisher* publisher_;
  const ReplicationSchema* schema_;
  const Table* table_;
  ComponentSet published_;
  ComponentSet changed_;
  bool has_changed_;
  std::vector<PublishedRow> new_rows_;
  std::vector<PublishedRow> known_rows_;
};

/// What the changes to the subscriptions mean for this cell.
struct CellPublisher::SubscriptionEffects {
  bool adds_entities = false;
  bool has_new_users = false;
  bool drops_entities = false;
};

CellPublisher::SubscriptionEffects CellPublisher::effects_of(const SubscriptionSet& subscriptions,
                                                             const CellRegion* region) {
  SubscriptionEffects effects;
  bool tiles_changed = since_ == 0 && region != nullptr;
  bool selection_changed = since_ == 0;
  for (const auto& [key, space, is_subscribed] : subscriptions.changes()) {
    if (key.is_per_space() && region != nullptr && !region->key.holds(group_of(space))) continue;
    const bool is_tile = key.kind == SubscriptionKey::Kind::tile;
    if (is_tile && (region == nullptr || !overlap(key.tile_bounds(), region->box, 2))) continue;
    tiles_changed = tiles_changed || is_tile;
    selection_changed = selection_changed || (key.is_per_space() && !is_tile);
    effects.drops_entities = effects.drops_entities || !is_subscribed;
    effects.has_new_users =
        effects.has_new_users || (is_subscribed && key.kind == SubscriptionKey::Kind::user);
    effects.adds_entities = effects.adds_entities || (is_subscribed && key.is_per_space());
  }
  if (tiles_changed) has_tiles_ = subscriptions.has_tile_in(*region);
  if (selection_changed) selection_ = subscriptions.selection_in(region);
  return effects;
}

void CellPublisher::release_unsubscribed(const ReplicationSchema& schema,
                                         const SubscriptionSet& subscriptions, const Store& store) {
  absl::erase_if(sent_, [&](const auto& entry) {
    const auto& [id, sent] = entry;
    if (sent.covered_at == since_) return false;
    if (const auto location = store.find({id})) {
      const Table& table = store.table(location->table);
      if (is_published(table) && (subscriptions.covers_table(table) ||
                                  subscriptions.covers_row(schema, table.rows(), location->row)))
        return false;
    }
    released.push_back({id});
    free_slots_.push_back(sent.slot);
    return true;
  });
}

void CellPublisher::release_all() {
  for (const auto& [id, sent] : std::exchange(sent_, {})) released.push_back({id});
}

void CellPublisher::run(const ReplicationSchema& schema, const SubscriptionSet& subscriptions, Store& store,
                        const CellRegion* region) {
  const SubscriptionEffects effects = effects_of(subscriptions, region);
  const Stamp since = std::exchange(since_, store.checkpoint());
  const std::vector<Location> named = named_in(subscriptions, store);
  AttachmentChains chains{schema, store};
  for (const auto& table : store.tables()) {
    const bool covers_all = subscriptions.covers_table(*table);
    const bool has_owners = table->components().has_any({avatar_component, schema.owner_component});
    const bool is_searched = has_tiles_ || has_owners || selection_.covers(table->components());
    if (table->size() == 0 || !is_published(*table) || (!is_searched && named.empty())) continue;
    TableWriter writer{*this, schema, *table, since};
    const auto search = [&](Chunk chunk) {
      for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
        if (covers_all || subscriptions.covers_row(schema, table->rows(), row)) writer.add(row);
      }
    };
    const bool is_rescanned = effects.adds_entities || (has_owners && effects.has_new_users);
    if (is_searched)
      table->each_changed_chunk(published_components(schema, *table), is_rescanned ? 0 : since, search);
    for (const Location& location : named) {
      if (location.table == table->index()) writer.add(location.row);
    }
    writer.write(chains);
  }
  const auto has_changed = [&](const auto& table) { return table->changed(schema.cached, since); };
  const bool has_other_tables =
      std::exchange(tables_version_, store.tables_version()) != store.tables_version();
  if (effects.drops_entities || has_other_tables || std::ranges::any_of(store.tables(), has_changed))
    release_unsubscribed(schema, subscriptions, store);
}

}  // namespace shardless::replication
