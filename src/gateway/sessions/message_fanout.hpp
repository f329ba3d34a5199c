#pragma once

#include "cell/messages/message_buffer.hpp"
#include "gateway/sessions/session_table.hpp"

namespace shardless::gateway {

/// Delivers messages to clients: the world's, and those of the game's gateway hooks.
class MessageFanout final : private Relay {
 public:
  MessageFanout(const ReplicationSchema& schema, const EntityCache& entities, SessionTable& session_table,
                const Logger& log);

  /// Takes one tick's messages. They wait until the clients' views are up to date.
  void take(std::vector<OutboundMessage> messages);
  /// For one client; threads may serve different ones at the same time.
  void deliver(ClientSession& session, const SendRound& round) const;
  /// After all clients.
  void clear();

  /// For a tick that comes for the first time.
  void run_hooks(std::span<const TickDelta> deltas);
  void report_cells(std::span<const TickDelta> deltas, const TickAck& ack);

 private:
  struct Pending {
    Envelope envelope;
    protocol::LinkChannel channel;
    /// None for a `Kick`.
    std::shared_ptr<const FramedMessage> message{};
    std::string kick_reason{};
  };

  static bool is_for(const Pending& pending, ClientSession& session);
  static void send_to(const Pending& pending, ClientSession& session);

  std::uint64_t tick() const override { return tick_; }
  std::vector<UserId> users() const override;
  std::optional<Position> position_of(UserId user) const override;
  EntityId space_of(UserId user) const override;
  void send_bytes(UserId user, ByteView bytes, Reliability reliability) override;
  void kick(UserId user, std::string reason) override;
  void send_encoded(UserId user, std::string_view type, const Bytes& bytes) override;
  void send_from_hook(UserId user, ByteWriter message, ByteView content, Reliability reliability);

  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  SessionTable* session_table_;
  const Logger* log_;
  std::unique_ptr<GatewayHooks> hooks_;
  std::uint64_t tick_ = 0;
  /// In the order of sending.
  std::deque<Pending> pending_;
  /// Indices, in order: those for one user or topic, for the viewers of one entity, and for all.
  absl::flat_hash_map<std::pair<Route, std::uint64_t>, std::vector<std::uint32_t>> addressed_;
  absl::flat_hash_map<SlotIndex, std::vector<std::uint32_t>> viewed_;
  std::vector<std::uint32_t> broadcast_;
};

}  // namespace shardless::gateway
