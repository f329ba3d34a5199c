#pragma once

#include "replication/gateway_messages.hpp"
#include "replication/replication_schema.hpp"

#include <shardless/storage/live_world.hpp>

#include <deque>

namespace shardless::replication {

/// The world's door, on its first worker, for one epoch. It turns what clients do into inputs, so that each
/// user has one connection. After a recovery it gives them their former ticks, and none twice.
class InputSequencer {
 public:
  /// `first_tick` is the first that the world runs, be it from the journal.
  InputSequencer(const ReplicationSchema& replication_schema, std::uint64_t first_tick)
      : replication_schema_(&replication_schema), first_tick_(first_tick), next_tick_(first_tick) {}

  /// A gateway's first upload has it fed from the next tick on.
  void take(GatewayId gateway, Upload upload);
  /// Its users get some time to come back.
  void lose(GatewayId gateway);
  /// For all feeders, before each tick.
  std::vector<PublishOrder> take_orders();

  /// Before each tick that is not from the journal.
  void submit(LiveWorld& live);
  /// After every tick. The frame has its inputs.
  TickAck account(const Frame& frame);

  /// Whether a gateway has published the next tick already, and waits for the world to get past that.
  bool is_behind() const;

 private:
  struct GatewayState {
    std::optional<ResumeState> past;
    std::deque<InputBatch> batches{};
    /// The ticks that its batches had before, each with the last serial that it took.
    std::map<std::uint64_t, std::uint64_t> former_ticks{};
    /// `never` until it is admitted.
    std::uint64_t entities_from = PublishOrder::never;
    bool is_disowned = false;
  };

  void admit_new_guests();
  void orphan_users(LiveWorld& live);
  void submit_batches(GatewayId gateway, GatewayState& guest, LiveWorld& live, std::size_t& room);
  void submit_event(GatewayId gateway, const ClientEvent& event, ByteView bytes, LiveWorld& live);
  void change_session(UserId user, const std::optional<UserSession>& session, LiveWorld& live);

  const ReplicationSchema* replication_schema_;
  std::uint64_t first_tick_;
  std::uint64_t next_tick_;
  std::uint64_t horizon_ = 0;
  std::uint64_t durable_ = 0;
  /// None while the journal is replayed.
  std::optional<UserSessions> sessions_;
  /// Those without a connection, by the tick of their `Disconnected`.
  std::set<std::pair<std::uint64_t, UserId>> leaving_;
  bool may_have_orphans_ = true;
  std::map<GatewayId, GatewayState> guests_;
  /// The serial of the last batch that the world has had of each gateway.
  std::map<GatewayId, std::uint64_t> taken_;
  std::map<GatewayId, PublishOrder> orders_;
  std::vector<Eviction> evictions_;
  /// It only keeps its memory.
  WorldInput input_;
};

}  // namespace shardless::replication
