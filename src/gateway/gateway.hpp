#pragma once

#include "base/queue_gauge.hpp"
#include "ecs/executor.hpp"
#include "gateway/omission_log.hpp"
#include "gateway/pace_meter.hpp"
#include "gateway/sessions/message_fanout.hpp"

namespace shardless::gateway {

using replication::Upload;

/// A gateway's sockets and key. It outlasts any one `Gateway`.
struct ListenConfig {
  std::vector<transport::Socket*> sockets{};
  protocol::Key key{};
  /// What tokens call it.
  std::vector<protocol::Address> public_addresses{};
  std::uint32_t max_clients = protocol::AdmissionOptions{}.max_clients;
  int threads = 1;
  /// It is called on the thread that drives the gateway, at most a few times in a second.
  Logger log = [](std::string_view) {};
  /// See `transport::SpentTokenFile`.
  std::string spent_tokens_file{};
};

/// Holds client connections, and decides what each is sent. It does no input or output but on its sockets,
/// and never waits. The driver calls `receive`, passes `take_upload` on, and calls `apply` for each tick and
/// then `send`.
class Gateway {
 public:
  /// Throws `UsageError` for a mistake in the game's default interest.
  Gateway(const ReplicationSchema& schema, const ListenConfig& listen_config, GatewayId id,
          protocol::UnixTime started);

  GatewayId id() const { return id_; }
  void receive(Instant now, protocol::UnixTime date);
  Upload take_upload();
  /// The first upload of an epoch.
  Upload begin_epoch();
  /// All deltas of the next tick, the one with the `TickAck` first.
  void apply(std::span<TickDelta> deltas, Instant now);
  /// Call it at about the tick rate even while no tick comes.
  void send(Instant now);
  /// Sends less from now on, up to `SendRound::max_slowdown`. 0 is the full rates.
  void set_slowdown(unsigned slowdown) { slowdown_ = slowdown; }
  /// Tells the clients to connect again, here or elsewhere.
  void shut_down(const std::string& reason, Instant now) { session_table_.shut_down(reason, now); }

  /// It takes no client before.
  bool has_had_a_tick() const { return entities_.frame() != 0; }
  /// Whether it cannot go on, and must make way for one with another id.
  bool needs_restart() const { return needs_restart_; }
  GatewayStatistics statistics() const;

  /// The ready clients with the lowest user ids above `after`, in that order.
  std::vector<ClientSummary> clients(UserId after, std::size_t limit) const;
  /// None unless the user is ready. It starts counting the client's bytes, which ends 10 s after the last
  /// call.
  std::optional<ClientDetails> details(UserId user);
  std::vector<QueueGauge> queues() const;

 private:
  /// What one thread has while it sends.
  struct ThreadState {
    ThreadState(const ReplicationSchema& schema, const EntityCache& entities, Tilings& tilings)
        : scratch(schema, entities, tilings) {}

    SendScratch scratch;
    transport::SendBatch outbox;
    std::uint64_t updates = 0;
    std::uint64_t bytes = 0;
    // What concerns all clients waits until the threads are done.
    std::vector<ClientSession*> resubscribing;
    std::vector<std::pair<EntityId, std::string>> bad_interests;
  };

  void prepare(ClientSession& session, bool has_frame, Instant now, ThreadState& thread);
  /// Serves the first. The others are those that follow.
  void serve(std::span<ClientSession* const> sessions, const SendRound& round, Instant now,
             ThreadState& thread);
  void end_round();
  void log_rate_limited(std::string_view text);

  const ReplicationSchema* schema_;
  const ListenConfig* listen_config_;
  GatewayId id_;
  Logger log_ = [this](std::string_view text) { log_rate_limited(text); };
  Instant now_;
  Instant log_window_ = Instant::min();
  int lines_logged_ = 0;
  std::shared_ptr<const CompiledInterest> default_interest_;
  GatewayStatistics statistics_;
  transport::ConnectionServer server_;
  EntityCache entities_{*schema_, server_.memory()};
  OmissionLog omissions_{entities_, log_};
  Tilings tilings_{*schema_, entities_};
  SubscriptionCounts subscriptions_{*schema_};
  UnackedInputs unacked_{id_};
  SessionTable session_table_;
  MessageFanout fanout_{*schema_, entities_, session_table_, log_};
  Executor executor_;
  std::deque<ThreadState> threads_;

  /// Of the entity cache's frame.
  std::uint64_t tick_ = 0;
  Instant last_tick_at_;
  PaceMeter pace_{schema_->plan.world.tick_hz};
  /// As of this round.
  float pace_share_ = 1;
  FrameNumber sent_frame_ = 0;
  unsigned slowdown_ = 0;
  bool has_diverged_ = false;
  bool needs_restart_ = false;
};

}  // namespace shardless::gateway
