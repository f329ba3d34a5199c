#include "sim/phases.hpp"

namespace shardless {
namespace {

/// Puts one channel's letters into the inboxes of a cell's entities.
class Postman {
 public:
  Postman(CellData& cell, ChannelIndex channel)
      : cell_(cell),
        channels_(cell.plan().channels),
        channel_(channel),
        plan_(channels_[channel]),
        box_(cell.mail[channel]) {}

  void run() {
    // A letter for one entity is ordered among that entity's few. The others are ordered once, here.
    const auto to_one = std::ranges::partition(box_.letters, [&](const Letter& letter) {
      return heading_of(plan_, *letter.envelope).route != Route::entity;
    });
    const auto to_many = static_cast<std::uint32_t>(box_.letters.size() - to_one.size());
    std::ranges::sort(std::span{box_.letters}.first(to_many), in_canonical_order);
    prepare_areas(std::span{box_.letters}.first(to_many));
    for (std::uint32_t index = 0; index < to_many; ++index) deliver_to_many(index);
    deliver_to_each(to_many);
    box_.sort(cell_.store, to_one.empty());
    for (std::uint32_t table = 0; table < box_.by_table.size(); ++table) {
      if (cell_.plan().is_base()) enforce_limit(table);
      keep_for_layers(table);
      cell_.deliveries += box_.by_table[table].size();
    }
  }

 private:
  bool claims(std::uint32_t table) const { return cell_.tables[table].role.claims[channel_]; }

  void prepare_areas(std::span<const Letter> letters) {
    double radii = 0;
    std::size_t areas = 0;
    for (const Letter& letter : letters) {
      if (!heading_of(plan_, *letter.envelope).is_area()) continue;
      radii += letter.area->is_box ? (letter.area->to.x - letter.area->from.x) / 2 : letter.area->radius;
      ++areas;
    }
    if (areas == 0) return;
    const double typical = std::max(radii / static_cast<double>(areas), cell_.plan().world.reach / 16);
    for (const auto& table : cell_.store.tables()) {
      if (!claims(table->index()) || table->size() == 0 || !table->components().has(position_component))
        continue;
      TableState& state = cell_.tables[table->index()];
      if (!state.areas || table->changed({position_component}, state.areas_built) ||
          !state.areas->suits(typical)) {
        const Points points{positions_of(table->rows()).data(), table->rows().ids().data(), table->size()};
        state.areas.emplace(cell_.plan().domain, points, typical);
        state.areas_built = cell_.store.checkpoint();
      }
      area_tables_.push_back(table->index());
    }
    if (box_.by_table.size() < cell_.tables.size()) box_.by_table.resize(cell_.tables.size());
  }

  bool deliver_to_area(std::uint32_t index) {
    bool claimed = false;
    for (const std::uint32_t table : area_tables_) {
      const auto rows = cell_.tables[table].areas->find(*box_.letters[index].area);
      std::vector<Delivery>& deliveries = box_.by_table[table];
      for (const std::uint32_t row : rows) deliveries.push_back({row, index});
      claimed = claimed || !rows.empty();
    }
    return claimed;
  }

  bool deliver_to(EntityId entity, std::uint32_t index) {
    const auto location = cell_.store.find(entity);
    if (!location || !claims(location->table)) return false;
    box_.deliver(*location, index);
    return true;
  }

  bool deliver_to_cell(const Letter& letter) {
    bool claimed = plan_.cells_read;
    if (claimed) box_.own.push_back(letter);
    const auto& layers = cell_.plan().layers;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      if (!layers[layer]->channels[channel_].cells_read) continue;
      cell_.outbox.for_layer(layer).parcel(channels_, channel_).add_copy(letter);
      claimed = true;
    }
    return claimed;
  }

  void keep_for_layers(std::uint32_t table) {
    const Rows& rows = cell_.store.table(table).rows();
    const auto& layers = cell_.plan().layers;
    for (std::size_t layer = 0; layer < layers.size() && !box_.by_table[table].empty(); ++layer) {
      if (!layers[layer]->channels[channel_].claimed_by(rows.components())) continue;
      Parcel& waiting = cell_.outbox.for_layer(layer).parcel(channels_, channel_);
      for (const Delivery& delivery : box_.by_table[table]) {
        const Letter& letter = box_.letters[delivery.letter];
        Envelope envelope = *letter.envelope;
        envelope.recipient = rows.ids()[delivery.row];
        waiting.add_copy({&envelope, letter.value, letter.area});
      }
    }
  }

  void deliver_to_many(std::uint32_t index) {
    const Letter& letter = box_.letters[index];
    const Heading heading = heading_of(plan_, *letter.envelope);
    bool claimed = false;
    if (heading.is_area()) {
      claimed = deliver_to_area(index);
    } else if (heading.is_subscribed_to()) {
      cell_.subscribers.each_of(heading.key(),
                                [&](EntityId entity) { claimed = deliver_to(entity, index) || claimed; });
    } else if (heading.route == Route::nearest_cell) {
      claimed = deliver_to_cell(letter);
    } else if (heading.route == Route::background && plan_.background_reads) {
      cell_.background_mail[channel_].push_back(letter);
      claimed = true;
    }
    if (plan_.unclaimed) settle(letter, claimed);
  }

  void deliver_to_each(std::uint32_t first) {
    // Each lookup misses the cache, so several are kept under way.
    constexpr std::uint32_t ahead = 8;
    const auto target = [&](std::uint32_t index) {
      return EntityId{heading_of(plan_, *box_.letters[index].envelope).target};
    };
    for (std::uint32_t index = first; index < box_.letters.size(); ++index) {
      if (index + ahead < box_.letters.size()) cell_.store.prefetch(target(index + ahead));
      const bool claimed = deliver_to(target(index), index);
      if (plan_.unclaimed) settle(box_.letters[index], claimed);
    }
  }

  void settle(const Letter& letter, bool claimed) {
    if (needs_receipt(plan_, *letter.envelope)) {
      if (claimed) cell_.outbox.receipts.push_back(identity_of(*letter.envelope));
    } else if (!claimed) {
      cell_.outbox.now.parcel(channels_, *plan_.unclaimed).add_copy(letter);
    }
  }

  void send_back(const Letter& letter, EntityId refused_by) {
    Envelope envelope = *letter.envelope;
    envelope.reason = ReturnReason::inbox_full;
    envelope.refused_by = refused_by;
    if (plan_.returned)
      cell_.outbox.now.parcel(channels_, *plan_.returned).add_copy({&envelope, letter.value, letter.area});
    if (envelope.role == Envelope::Role::request && envelope.route == Route::entity)
      cell_.outbox.answered.emplace_back(EntityId{envelope.sender}, RequestId{envelope.request});
  }

  /// Replies and returned messages answer what the entity sent itself, and are never refused.
  void enforce_limit(std::uint32_t table) {
    std::vector<Delivery>& deliveries = box_.by_table[table];
    const std::size_t limit = plan_.inbox_limit;
    bool full = false;
    for (std::size_t index = limit; index < deliveries.size() && !plan_.channel.returned; ++index)
      full = full || deliveries[index].row == deliveries[index - limit].row;
    if (!full) return;

    std::size_t kept = 0;
    std::size_t counted = 0;
    std::uint32_t row = UINT32_MAX;
    for (const Delivery delivery : deliveries) {
      if (std::exchange(row, delivery.row) != delivery.row) counted = 0;
      const Letter& letter = box_.letters[delivery.letter];
      if (letter.envelope->role == Envelope::Role::reply || counted++ < limit) {
        deliveries[kept++] = delivery;
      } else {
        send_back(letter, cell_.store.table(table).rows().ids()[row]);
      }
    }
    deliveries.resize(kept);
  }

  CellData& cell_;
  const Channels& channels_;
  ChannelIndex channel_;
  const ChannelPlan& plan_;
  Mailbox& box_;
  std::vector<std::uint32_t> area_tables_;
};

}  // namespace

void deliver_phase(CellData& cell) {
  for (std::size_t channel = 0; channel < cell.mail.size(); ++channel) {
    if (!cell.mail[channel].letters.empty()) Postman{cell, static_cast<ChannelIndex>(channel)}.run();
  }
}

}  // namespace shardless
