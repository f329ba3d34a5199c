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

/// The part of the region that lies within the world, if it is all subscribed to.
std::optional<Box> covered_part(const ReplicationSchema& schema, const SubscriptionSet& subscriptions,
                                Box box) {
  const Box& bounds = schema.plan.domain.bounds();
  for (int axis = 0; axis < 2; ++axis) {
    box.min[axis] = std::max(box.min[axis], bounds.min[axis]);
    box.max[axis] = std::min(box.max[axis], bounds.max[axis]);
  }
  return subscriptions.has_all_tiles_in(box) ? std::optional{box} : std::nullopt;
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
    if (table.index() >= publisher.slot_hints_.size()) publisher.slot_hints_.resize(table.index() + 1);
    hints_ = &publisher.slot_hints_[table.index()];
  }

  void add_subscribed(const SubscriptionSet& subscriptions, Chunk chunk) {
    const Rows& rows = table_->rows();
    const bool covers_all = subscriptions.covers_table(*table_);
    const Column* positions =
        publisher_->covered_ && !may_be_in_space(rows.components()) ? rows.find(position_component) : nullptr;
    const Box box = publisher_->covered_.value_or(Box{});
    const auto is_in_box = [&](const Position& at) {
      return at.x >= box.min.x && at.x < box.max.x && at.y >= box.min.y && at.y < box.max.y;
    };
    for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
      if (covers_all || (positions != nullptr && is_in_box(positions->as<Position>()[row])) ||
          subscriptions.covers_row(*schema_, rows, row))
        add(row);
    }
  }

  [[gnu::always_inline]] void add(std::uint32_t row) {
    if (row >= hints_->size()) hints_->resize(table_->size());
    const EntityId id = table_->rows().ids()[row];
    std::uint32_t& slot = (*hints_)[row];
    if (slot >= publisher_->sent_.size() || publisher_->sent_[slot].id != id) slot = slot_for(id);
    Sent& sent = publisher_->sent_[slot];
    if (std::exchange(sent.covered_at, publisher_->since_) == publisher_->since_) return;
    const PublishedRow published{row, slot * schema_->components.size()};
    if (std::exchange(sent.table, table_->index()) != table_->index() ||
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
  std::uint32_t slot_for(EntityId id) const {
    const auto [entry, is_new] = publisher_->slots_.try_emplace(id.value);
    if (!is_new) return entry->second;
    std::vector<std::uint32_t>& free_slots = publisher_->free_slots_;
    if (free_slots.empty()) {
      free_slots.push_back(static_cast<std::uint32_t>(publisher_->sent_.size()));
      publisher_->sent_.emplace_back();
      publisher_->digests_.resize(publisher_->digests_.size() + schema_->components.size());
    }
    entry->second = free_slots.back();
    free_slots.pop_back();
    publisher_->sent_[entry->second] = {.id = id};
    return entry->second;
  }

  CellPublisher* publisher_;
  const ReplicationSchema* schema_;
  const Table* table_;
  std::vector<std::uint32_t>* hints_;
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

CellPublisher::SubscriptionEffects CellPublisher::effects_of(const ReplicationSchema& schema,
                                                             const SubscriptionSet& subscriptions,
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
  if (tiles_changed) {
    has_tiles_ = subscriptions.has_tile_in(*region);
    covered_ = has_tiles_ ? covered_part(schema, subscriptions, region->box) : std::nullopt;
  }
  if (selection_changed) selection_ = subscriptions.selection_in(region);
  return effects;
}

void CellPublisher::release_unsubscribed(const ReplicationSchema& schema,
                                         const SubscriptionSet& subscriptions, const Store& store) {
  for (std::uint32_t slot = 0; slot < sent_.size(); ++slot) {
    Sent& sent = sent_[slot];
    if (sent.covered_at == since_ || !sent.id) continue;
    if (const auto location = store.find(sent.id)) {
      const Table& table = store.table(location->table);
      if (is_published(table) && (subscriptions.covers_table(table) ||
                                  subscriptions.covers_row(schema, table.rows(), location->row)))
        continue;
    }
    slots_.erase(sent.id.value);
    released.push_back(std::exchange(sent.id, {}));
    free_slots_.push_back(slot);
  }
}

void CellPublisher::release_all() {
  for (const auto& [id, slot] : slots_) released.push_back({id});
}

void CellPublisher::run(const ReplicationSchema& schema, const SubscriptionSet& subscriptions, Store& store,
                        const CellRegion* region) {
  const SubscriptionEffects effects = effects_of(schema, subscriptions, region);
  const Stamp since = std::exchange(since_, store.checkpoint());
  const std::vector<Location> named = named_in(subscriptions, store);
  AttachmentChains chains{schema, store};
  for (const auto& table : store.tables()) {
    const bool has_owners = table->components().has_any({avatar_component, schema.owner_component});
    const bool is_searched = has_tiles_ || has_owners || selection_.covers(table->components());
    if (table->size() == 0 || !is_published(*table) || (!is_searched && named.empty())) continue;
    TableWriter writer{*this, schema, *table, since};
    const auto search = [&](Chunk chunk) { writer.add_subscribed(subscriptions, chunk); };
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
