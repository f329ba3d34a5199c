#pragma once

#include "client/replica/decoding_schema.hpp"
#include "client/replica/entity_table.hpp"
#include "client/replica/server_clock.hpp"

#include <shardless/client/client.hpp>

#include <absl/container/flat_hash_map.h>

#include <ranges>

namespace shardless::client_side {

struct EntityCallbacks {
  Client::OnEntity enter{};
  Client::OnEntity change{};
  std::function<void(const RemoteEntity& entity, Departure why)> leave{};
  std::function<void(EntityId space)> space{};
};

/// The entities that one connection has brought. Sections may come in any order, and none takes an entity
/// back in time.
class Replica {
 public:
  /// Throws `InputError` for a schema that makes no sense.
  Replica(const protocol::Welcome& welcome, const protocol::WireSchema& schema, const Protocol& own,
          double extra_delay_seconds);

  /// The avatar stays in view through a change of space. Throws `InputError`.
  void apply(ByteView bytes, const EntityCallbacks& callbacks, EntityId avatar = {});
  /// In place of `apply`: reads nothing but the tick and the space.
  void skim(protocol::BitReader& section, const EntityCallbacks& callbacks);
  /// All leave, and it is back in the open world.
  void clear(const EntityCallbacks& callbacks);
  /// The moment that arrivals and `RemoteEntity::smooth` go by.
  /// Each `RemoteEntity` from before is void.
  void set_time(Instant now);
  void set_pace(double pace) { clock_.set_pace(pace); }
  double pace() const { return clock_.pace(); }

  std::uint64_t tick() const { return tick_; }
  EntityId space() const { return space_.space; }
  /// The tick that is shown of entities that come in every tick.
  double smooth_tick() const { return network_tick_ - 1; }
  double smooth_tick(std::uint32_t row) const { return network_tick_ - table_[row].delay.at(clock_.ticks()); }
  std::uint64_t updates() const { return updates_; }
  const ReplicaEntity* find(EntityId id) const;
  const EntityTable& table() const { return table_; }
  std::vector<RemoteEntity> entities() const;
  /// In order of id.
  auto by_id() const {
    return table_.in_order() | std::views::transform([this](EntityTable::Place place) {
             return std::pair<std::uint64_t, const ReplicaEntity*>{place.first, table_[place.second].entity};
           });
  }
  const Box& wrap() const { return welcome_.wrap; }
  const std::shared_ptr<const DecodingSchema>& decoding_schema() const { return schema_; }
  /// Of the component with that index in the server's schema, as of that tick or the latest that it has.
  /// The latest is exact for an entity that the client predicts.
  std::optional<Bytes> bytes_of(const ReplicaEntity& entity, std::size_t index, double tick = HUGE_VAL) const;
  /// The same without an allocation, or null. A `Position` has its `teleports`, as in the server's schema.
  /// The next call of either overwrites it.
  const ByteWriter* peek(std::uint32_t row, std::size_t index, double tick) const;
  std::optional<Position> position_at(std::uint32_t row, double tick) const;

  // These throw `UsageError` for a type that is not in the client's protocol.

  /// An entity has the component if it has one of these.
  PartMask parts_of(const detail::ValueType& type) const;
  std::optional<Bytes> bytes_of(const ReplicaEntity& entity, const detail::ValueType& type,
                                double tick = HUGE_VAL) const;
  /// Its index in the server's schema, unless the server hides it.
  std::optional<std::size_t> wire_index(const detail::ValueType& type) const;

 private:
  /// What a handle stands for.
  struct HandleSlot {
    /// Of the last time that an entity came whole or went. Whatever is older is void.
    std::uint64_t tick = 0;
    std::unique_ptr<ReplicaEntity> entity{};
  };
  struct Event {
    EntityId id;
    std::uint32_t row;
    bool is_new;
  };
  using Values = std::span<const StateSection::Value>;

  void update_network_tick() { network_tick_ = clock_.ticks() - delay_.at(clock_.ticks()); }
  std::uint64_t take_tick(protocol::BitReader& section);
  /// Returns whether it is now in another space.
  bool take_space(protocol::BitReader& section, std::uint64_t tick, EntityId avatar,
                  const EntityCallbacks& callbacks);
  /// Brings the histories that the section adds to into the cache, each step for all of them at once.
  void prefetch_for(const StateSection& section) const;
  /// None for an update of a handle that it has never heard of. Throws `InputError`.
  HandleSlot* slot_for(const StateSection::Entry& entry);
  void take_entity(HandleSlot& slot, const StateSection::Entry& entry, std::uint64_t tick, Values values,
                   std::span<Bytes> blobs, const EntityCallbacks& callbacks);
  /// Returns the parts that have come or gone.
  PartMask admit_entity(HandleSlot& slot, const StateSection::Entry& entry, std::uint64_t tick,
                        const EntityCallbacks& callbacks);
  void note_change(ReplicaEntity& entity, PartMask changed, std::uint64_t tick);
  /// In order of handle, which unlike that of a hash table is the same in every run.
  std::vector<HandleSlot*> occupied_slots();
  void remove(HandleSlot& slot, Departure why, const EntityCallbacks& callbacks);

  protocol::Welcome welcome_;
  std::shared_ptr<const DecodingSchema> schema_;
  /// Those of the client's own protocol. One that the server hides has none.
  std::vector<std::pair<const detail::ValueType*, std::optional<std::size_t>>> components_;
  double position_step_;
  double extra_delay_;
  ServerClock clock_;
  /// For the network. All entities have it in common, so that a shot can name one moment.
  InterpolationDelay delay_{0.25};
  /// The arriving tick less that delay.
  double network_tick_ = 0;
  std::uint64_t tick_;
  protocol::SpaceEntry space_;
  /// The client leaves its space when this dies, and is still to hear that it was destroyed.
  EntityId last_avatar_;
  std::uint64_t updates_ = 0;
  std::uint64_t sections_ = 0;
  absl::flat_hash_map<std::uint32_t, HandleSlot> handles_;
  TileTables tile_tables_;
  EntityTable table_{schema_->layout};
  /// They are told of once the section is read, so that references within it resolve.
  std::vector<Event> events_;
  mutable ByteWriter peeked_;
};

}  // namespace shardless::client_side
