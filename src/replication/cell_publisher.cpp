#include "replication/cell_publisher.hpp"

#include "replication/entity_writing.hpp"

namespace shardless::replication {
namespace {

ComponentSet fed_components(const ReplicationSchema& schema, const Table& table) {
  return schema.cached | personal_components(schema, table.components());
}

/// An entity that is set aside has left the game, as far as clients go.
bool is_fed(const Table& table) { return !table.components().has(set_aside_component); }

std::vector<Location> named_in(const SubscriptionSet& subscriptions, const Store& store) {
  std::vector<Location> named;
  for (const std::uint64_t id : subscriptions.entities()) {
    if (const auto location = store.find({id})) named.push_back(*location);
  }
  return named;
}

}  // namespace

/// Writes those of the rows that are wanted: whole if they are new, and else what has changed.
class CellPublisher::TableWriter {
 public:
  TableWriter(CellPublisher& feed, const ReplicationSchema& schema, const Table& table, Stamp since)
      : feed_(&feed), schema_(&schema), table_(&table), fed_(fed_components(schema, table)) {
    (fed_ & table.components()).each([&](TypeIndex component) {
      if (table.changed({component}, since)) changed_.add(component);
    });
    has_changed_ = table.changed(fed_, since);
  }

  void add(std::uint32_t row) {
    const auto [entry, is_new] = feed_->sent_.try_emplace(table_->rows().ids()[row].value);
    Sent& sent = entry->second;
    if (std::exchange(sent.wanted, feed_->since_) == feed_->since_) return;
    if (is_new) sent.place = take_place();
    const PublishedRow fed{row, sent.place * schema_->components.size()};
    if (std::exchange(sent.table, table_->index()) != table_->index() || is_new) {
      fresh_.push_back(fed);
    } else if (has_changed_) {
      known_.push_back(fed);
    }
  }

  void write(AttachmentChains& rides) const {
    write_entities(*schema_, table_->rows(), fresh_, fed_, true, feed_->digests_, rides, feed_->entities);
    write_entities(*schema_, table_->rows(), known_, changed_, false, feed_->digests_, rides,
                   feed_->entities);
  }

 private:
  std::uint32_t take_place() const {
    std::vector<std::uint32_t>& vacant = feed_->vacant_places_;
    if (vacant.empty()) {
      const std::size_t each = schema_->components.size();
      vacant.push_back(static_cast<std::uint32_t>(feed_->digests_.size() / each));
      feed_->digests_.resize(feed_->digests_.size() + each);
    }
    const std::uint32_t place = vacant.back();
    vacant.pop_back();
    return place;
  }

  CellPublisher* feed_;
  const ReplicationSchema* schema_;
  const Table* table_;
  ComponentSet fed_;
  ComponentSet changed_;
  bool has_changed_;
  std::vector<PublishedRow> fresh_;
  std::vector<PublishedRow> known_;
};

/// What the changes to the wants mean for this cell.
struct CellPublisher::News {
  bool wants_more = false;
  bool has_new_users = false;
  bool wants_less = false;
};

CellPublisher::News CellPublisher::read_news(const SubscriptionSet& subscriptions, const Box* region) {
  News news;
  bool tiles_changed = since_ == 0 && region != nullptr;
  for (const auto& [want, holds] : subscriptions.news()) {
    const bool is_tile = want.kind == SubscriptionKey::Kind::tile;
    if (is_tile && (region == nullptr || !overlap(want.tile_bounds(), *region, 2))) continue;
    tiles_changed = tiles_changed || is_tile;
    news.wants_less = news.wants_less || !holds;
    news.has_new_users = news.has_new_users || (holds && want.kind == SubscriptionKey::Kind::user);
    news.wants_more =
        news.wants_more || (holds && (is_tile || want.kind == SubscriptionKey::Kind::component ||
                                      want.kind == SubscriptionKey::Kind::everything));
  }
  if (tiles_changed) has_tiles_ = subscriptions.has_tile_in(*region);
  return news;
}

void CellPublisher::release_unwanted(const ReplicationSchema& schema, const SubscriptionSet& subscriptions,
                                     const Store& store) {
  absl::erase_if(sent_, [&](const auto& entry) {
    const auto& [id, sent] = entry;
    if (sent.wanted == since_) return false;
    if (const auto location = store.find({id})) {
      const Table& table = store.table(location->table);
      if (is_fed(table) &&
          (subscriptions.wants_all_of(table) || subscriptions.wants_row(schema, table.rows(), location->row)))
        return false;
    }
    released.push_back({id});
    vacant_places_.push_back(sent.place);
    return true;
  });
}

void CellPublisher::release_all() {
  for (const auto& [id, sent] : std::exchange(sent_, {})) released.push_back({id});
}

void CellPublisher::run(const ReplicationSchema& schema, const SubscriptionSet& subscriptions, Store& store,
                        const Box* region) {
  const News news = read_news(subscriptions, region);
  const Stamp since = std::exchange(since_, store.checkpoint());
  const std::vector<Location> named = named_in(subscriptions, store);
  AttachmentChains rides{schema, store};
  for (const auto& table : store.tables()) {
    const bool wants_all = subscriptions.wants_all_of(*table);
    const bool has_owners = table->components().has_any({avatar_component, schema.owner_component});
    const bool is_searched = wants_all || has_tiles_ || has_owners;
    if (table->size() == 0 || !is_fed(*table) || (!is_searched && named.empty())) continue;
    TableWriter writer{*this, schema, *table, since};
    const auto search = [&](Chunk chunk) {
      for (std::uint32_t row = chunk.first; row < chunk.last; ++row) {
        if (wants_all || subscriptions.wants_row(schema, table->rows(), row)) writer.add(row);
      }
    };
    const bool is_rescanned = news.wants_more || (has_owners && news.has_new_users);
    if (is_searched)
      table->each_changed_chunk(fed_components(schema, *table), is_rescanned ? 0 : since, search);
    for (const Location& location : named) {
      if (location.table == table->index()) writer.add(location.row);
    }
    writer.write(rides);
  }
  const auto has_changed = [&](const auto& table) { return table->changed(schema.cached, since); };
  if (news.wants_less || std::ranges::any_of(store.tables(), has_changed))
    release_unwanted(schema, subscriptions, store);
}

}  // namespace shardless::replication
