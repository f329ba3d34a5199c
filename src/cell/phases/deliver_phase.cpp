#include "base/hash_buckets.hpp"
#include "base/system/prefetch.hpp"
#include "cell/faults/avatars.hpp"
#include "cell/messages/replies.hpp"
#include "cell/phases/phases.hpp"
#include "cell/spaces.hpp"

namespace shardless {
namespace {

/// An envelope can straddle two cache lines.
void prefetch(const MessageRef& message) {
  prefetch_memory(&message.envelope->sender);
  prefetch_memory(&message.envelope->reason);
  prefetch_memory(message.value);
}

void sort_canonically(std::span<MessageRef> messages) {
  // Other senders come before entities, and their numbers are no hashes.
  const auto hash_of_sender = [](const MessageRef& message) {
    return message.envelope->sender_kind == Sender::Kind::entity ? message.envelope->sender : 0;
  };
  HashBuckets::sort(messages, hash_of_sender, [](const MessageRef& left, const MessageRef& right) {
    return in_canonical_order(left, right);
  });
}

/// Puts one channel's messages into the inboxes of a cell's entities.
class Deliverer {
 public:
  /// Adds to `moving` the tables whose area index was out of date.
  Deliverer(CellData& cell, ChannelIndex channel, std::vector<std::uint32_t>& moving)
      : cell_(cell),
        moving_(&moving),
        channels_(cell.plan().channels),
        channel_(channel),
        plan_(channels_[channel]),
        box_(cell.mail[channel]) {}

  void run() {
    // A message for one entity is ordered among that entity's few. The others are ordered once, here.
    const std::uint32_t to_one = deliver_to_each();
    const auto to_many = std::span{box_.messages}.subspan(to_one);
    sort_canonically(to_many);
    prepare_areas(to_many);
    for (std::uint32_t index = to_one; index < box_.messages.size(); ++index) deliver_to_many(index);
    box_.sort(cell_.store, to_one == 0);
    for (std::uint32_t table = 0; table < box_.by_table.size(); ++table) {
      if (box_.by_table[table].empty()) continue;
      if (cell_.plan().is_base()) enforce_limit(table);
      keep_for_layers(table);
      cell_.deliveries += box_.by_table[table].size();
    }
  }

 private:
  bool claims(std::uint32_t table) const { return cell_.tables[table].role.claims[channel_]; }

  void prepare_areas(std::span<const MessageRef> messages) {
    double radii = 0;
    std::size_t areas = 0;
    for (const MessageRef& message : messages) {
      if (!route_target_of(plan_, *message.envelope).is_area()) continue;
      radii += message.area->is_box ? (message.area->to.x - message.area->from.x) / 2 : message.area->radius;
      ++areas;
    }
    if (areas == 0) return;
    const double typical = std::max(radii / static_cast<double>(areas), cell_.plan().world.reach / 16);
    for (const auto& table : cell_.store.tables()) {
      if (!claims(table->index()) || table->size() == 0 || !table->components().has(position_component))
        continue;
      TableState& state = cell_.tables[table->index()];
      const bool moved = table->changed({position_component, in_space_component}, state.areas_built);
      if (moved) moving_->push_back(table->index());
      if (moved || !state.areas || !state.areas->suits(typical)) {
        state.areas.emplace(cell_.plan().domain, spaces_of(table->rows()), table->size(), typical);
        state.areas_built = cell_.store.checkpoint();
      }
      area_tables_.push_back(table->index());
    }
  }

  bool deliver_to_area(std::uint32_t index) {
    bool claimed = false;
    for (const std::uint32_t table : area_tables_) {
      const MessageRef& message = box_.messages[index];
      const auto rows = cell_.tables[table].areas->find(positions_of(cell_.store.table(table).rows()),
                                                        {message.envelope->target}, *message.area);
      if (rows.empty()) continue;
      std::vector<Delivery>& deliveries = box_.deliveries_to(table);
      deliveries.resize(deliveries.size() + rows.size());
      std::ranges::transform(rows, std::span{deliveries}.last(rows.size()).begin(),
                             [index](std::uint32_t row) { return Delivery{row, index}; });
      claimed = true;
    }
    return claimed;
  }

  bool deliver_to(EntityId entity, std::uint32_t index) {
    const auto location = cell_.store.find(entity);
    if (!location) return false;
    if (!claims(location->table)) return wake_avatar(cell_, *location, channel_, box_.messages[index]);
    box_.deliver(*location, index);
    return true;
  }

  bool deliver_to_cell(const MessageRef& message) {
    bool claimed = plan_.cells_read;
    if (claimed) box_.own.push_back(message);
    const auto& layers = cell_.plan().layers;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      if (!layers[layer]->channels[channel_].cells_read) continue;
      cell_.outbox.for_layer(layer).buffer(channels_, channel_).add_copy(message);
      claimed = true;
    }
    return claimed;
  }

  void keep_for_layers(std::uint32_t table) {
    const Rows& rows = cell_.store.table(table).rows();
    const auto& layers = cell_.plan().layers;
    for (std::size_t layer = 0; layer < layers.size() && !box_.by_table[table].empty(); ++layer) {
      if (!layers[layer]->channels[channel_].claimed_by(rows.components())) continue;
      MessageBuffer& waiting = cell_.outbox.for_layer(layer).buffer(channels_, channel_);
      for (const Delivery& delivery : box_.by_table[table]) {
        const MessageRef& message = box_.messages[delivery.message];
        Envelope envelope = *message.envelope;
        envelope.recipient = rows.ids()[delivery.row];
        waiting.add_copy({&envelope, message.value, message.area});
      }
    }
  }

  /// With many small topics, finding a subscriber misses the cache, and so does finding its row.
  void prefetch_subscribers_after(std::uint32_t index) const {
    constexpr std::size_t ahead = 6;
    if (index + (2 * ahead) >= box_.messages.size()) return;
    const auto candidates = [&](std::size_t at) {
      return cell_.subscribers.candidates_for(route_target_of(plan_, *box_.messages[at].envelope).key());
    };
    prefetch_memory(candidates(index + (2 * ahead)).data());
    if (const auto soon = candidates(index + ahead); !soon.empty()) cell_.store.prefetch(soon.front().entity);
  }

  void deliver_to_many(std::uint32_t index) {
    const MessageRef& message = box_.messages[index];
    const RouteTarget destination = route_target_of(plan_, *message.envelope);
    bool claimed = false;
    if (destination.is_area()) {
      claimed = deliver_to_area(index);
    } else if (destination.is_subscribed_to()) {
      prefetch_subscribers_after(index);
      for (const TopicSubscriber& subscriber : cell_.subscribers.of(destination.key()))
        claimed = deliver_to(subscriber.entity, index) || claimed;
    } else if (destination.route == Route::nearest_cell) {
      claimed = deliver_to_cell(message);
    } else if (destination.route == Route::background && plan_.background_reads) {
      cell_.background_mail[channel_].push_back(message);
      claimed = true;
    }
    record_claim(message, claimed);
  }

  /// Delivers the messages that are for one entity, moves them to the front, and returns their number.
  std::uint32_t deliver_to_each() {
    // Envelopes lie where their senders left them, so each misses the cache, as does its lookup.
    constexpr std::size_t ahead = 8;
    std::vector<MessageRef>& messages = box_.messages;
    std::uint32_t count = 0;
    for (std::size_t index = 0; index < messages.size(); ++index) {
      if (index + (3 * ahead) < messages.size()) prefetch(messages[index + (3 * ahead)]);
      if (index + ahead < messages.size()) cell_.store.prefetch({messages[index + ahead].envelope->target});
      const RouteTarget destination = route_target_of(plan_, *messages[index].envelope);
      if (destination.route != Route::entity) continue;
      if (count != index) std::swap(messages[count], messages[index]);
      const bool claimed = deliver_to({destination.target}, count);
      if (!claimed || messages[count].envelope->sender_kind <= Sender::Kind::service)
        record_claim(messages[count], claimed);
      ++count;
    }
    return count;
  }

  void record_claim(const MessageRef& message, bool claimed) {
    if (needs_receipt(plan_, *message.envelope)) {
      if (claimed && tracks_unclaimed(plan_)) cell_.claimed.push_back(message.envelope);
    } else if (!claimed) {
      cell_.outbox.leave_unclaimed(channels_, channel_, message);
    }
  }

  void send_back(const MessageRef& message, EntityId refused_by) {
    Envelope envelope = *message.envelope;
    envelope.reason = ReturnReason::inbox_full;
    envelope.refused_by = refused_by;
    if (plan_.returned) {
      cell_.outbox.now.buffer(channels_, *plan_.returned).add_copy({&envelope, message.value, message.area});
    } else {
      cell_.outbox.count_dropped(channels_, channel_);
    }
    if (envelope.role == Envelope::Role::request && envelope.route == Route::entity)
      cell_.outbox.answered.emplace_back(EntityId{envelope.sender}, RequestId{envelope.request});
  }

  /// Replies and returned messages answer what the entity sent itself, and are never refused.
  void enforce_limit(std::uint32_t table) {
    std::vector<Delivery>& deliveries = box_.by_table[table];
    const std::size_t limit = plan_.inbox_limit;
    // More than `limit` deliveries to one row span two of these steps.
    const std::size_t step = (limit + 1) / 2;
    bool may_be_full = false;
    for (std::size_t index = step; index < deliveries.size() && !plan_.channel.returned; index += step)
      may_be_full = may_be_full || deliveries[index].row == deliveries[index - step].row;
    if (!may_be_full) return;

    std::size_t kept = 0;
    std::size_t counted = 0;
    std::uint32_t row = UINT32_MAX;
    for (const Delivery delivery : deliveries) {
      if (std::exchange(row, delivery.row) != delivery.row) counted = 0;
      const MessageRef& message = box_.messages[delivery.message];
      if (message.envelope->role == Envelope::Role::reply || counted++ < limit) {
        deliveries[kept++] = delivery;
      } else {
        send_back(message, cell_.store.table(table).rows().ids()[row]);
      }
    }
    deliveries.resize(kept);
  }

  CellData& cell_;
  std::vector<std::uint32_t>* moving_;
  const Channels& channels_;
  ChannelIndex channel_;
  const ChannelPlan& plan_;
  Mailbox& box_;
  std::vector<std::uint32_t> area_tables_;
};

}  // namespace

void deliver_phase(CellData& cell) {
  drop_repeated_replies(cell);
  std::vector<std::uint32_t> moving;
  for (std::size_t channel = 0; channel < cell.mail.size(); ++channel) {
    if (!cell.mail[channel].messages.empty())
      Deliverer{cell, static_cast<ChannelIndex>(channel), moving}.run();
  }
  // These will hardly serve again, and the next cell can use their memory while it is in the cache.
  for (const std::uint32_t table : moving) cell.tables[table].areas.reset();
}

}  // namespace shardless
