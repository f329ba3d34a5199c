#pragma once

#include "persistence/journal/tick_record.hpp"
#include "replication/gateway_messages.hpp"
#include "replication/replication_schema.hpp"

#include <shardless/world/world.hpp>

#include <deque>

namespace shardless::replication {

using persistence::GatewayRecord;
using persistence::TickRecord;

/// Turns what clients do into inputs, on the first worker and for one epoch, so that each user has one
/// connection. After a recovery it gives the inputs their former ticks, and none twice.
class InputSequencer {
 public:
  /// `first_tick` is the first that the world runs, even if it comes from the journal. A gateway that has
  /// missed an earlier one is rejected.
  InputSequencer(const ReplicationSchema& schema, std::uint64_t first_tick)
      : schema_(&schema), first_tick_(first_tick), next_tick_(first_tick) {}

  /// A gateway's first upload subscribes it from the next tick on.
  void receive(GatewayId gateway, Upload upload);
  /// Its users get some time to come back.
  void remove(GatewayId gateway);
  /// For the publishers of all workers, before each tick.
  std::vector<PublishOrder> take_orders();

  /// Before each tick that is not from the journal.
  std::vector<GatewayRecord> take_inputs(const World& world, std::uint64_t durable_tick);
  /// After every tick.
  TickAck acknowledge(const World& world, const TickRecord& record);

  /// Whether a gateway has published the next tick already, and waits for the world to get past that.
  bool is_behind() const;

 private:
  struct GatewayState {
    std::optional<ResumeState> resume;
    std::deque<SharedBatch> batches{};
    /// The ticks that its batches had before, each with the last serial that it took.
    std::map<std::uint64_t, std::uint64_t> former_ticks{};
    /// `never` until it is admitted.
    std::uint64_t entities_from = PublishOrder::never;
    bool is_rejected = false;
  };
  using Inputs = std::vector<WorldInput>;

  void admit_new_gateways();
  Inputs detach_users_of_lost_gateways();
  Inputs disconnect_absent_users();
  /// None if no batch is due. `room` is how many more events the tick can take.
  std::optional<GatewayRecord> take_batches(GatewayId gateway, GatewayState& state, std::size_t& room);
  void add_event(GatewayId gateway, const ClientEvent& event, ByteView bytes, Inputs& inputs);
  void change_session(UserId user, const std::optional<UserSession>& session, Inputs& inputs);

  const ReplicationSchema* schema_;
  std::uint64_t first_tick_;
  std::uint64_t next_tick_;
  /// The last tick that any gateway has published in an earlier epoch.
  std::uint64_t published_until_ = 0;
  std::uint64_t durable_ = 0;
  /// None while the journal is replayed.
  std::optional<UserSessions> sessions_;
  /// The users without a connection, by the tick of their `Disconnected`.
  std::set<std::pair<std::uint64_t, UserId>> absent_;
  bool may_have_lost_gateways_ = true;
  std::map<GatewayId, GatewayState> gateways_;
  /// The serial of the last batch that the world has had of each gateway.
  std::map<GatewayId, std::uint64_t> last_batches_;
  std::map<GatewayId, PublishOrder> orders_;
  std::vector<Eviction> evictions_;
};

}  // namespace shardless::replication
