#pragma once

#include "ecs/executor.hpp"
#include "gateway/sessions/client_session.hpp"
#include "gateway/sessions/unacked_inputs.hpp"

#include <shardless/gateway/statistics.hpp>

#include <atomic>

namespace shardless::gateway {

using replication::Eviction;

using Logger = std::function<void(std::string_view text)>;

/// Welcomes a gateway's clients, keeps the list of them, and adds what they do to the `UnackedInputs`.
class SessionTable final : public transport::ConnectionServer::Handler {
 public:
  struct Dependencies {
    const ReplicationSchema& schema;
    const EntityCache& entities;
    transport::ConnectionServer& server;
    UnackedInputs& unacked;
    SubscriptionCounts& subscriptions;
    GatewayStatistics& statistics;
    const Logger& log;
  };

  /// Connections are numbered on from `first_connection`.
  SessionTable(const Dependencies& dependencies, std::uint64_t first_connection);

  /// The messages of ready clients are read on the executor's threads, if enough of them are due.
  void receive(Instant now, protocol::UnixTime date, std::uint64_t tick, bool is_world_paused,
               const Executor& executor);
  /// Ends all connections without telling the world, which gives their users time to come back.
  void shut_down(const std::string& reason, Instant now);
  void evict(const Eviction& eviction) const;

  /// Null unless the user is connected and ready.
  ClientSession* find(UserId user) const;
  /// In no order, but that of `sort_by_place`.
  std::span<ClientSession* const> sessions() const { return sessions_; }
  /// Neighbours are sent the same records, which are then still in the CPU's cache.
  void sort_by_place();
  /// The users that have become ready or gone since the last call, each with which.
  std::vector<std::pair<UserId, bool>> take_presence_changes() {
    return std::exchange(presence_changes_, {});
  }

  void on_connect(transport::ClientIndex client, const protocol::TokenUserData& user_data) override;
  void expect(transport::ClientIndex client, transport::PrefetchStep what) const override;
  void on_message(transport::ClientIndex client, protocol::LinkChannel channel, ByteView message) override;
  bool on_state(transport::ClientIndex client, std::uint64_t packet, ByteView section) override;
  void on_disconnect(transport::ClientIndex client, const protocol::CloseStatus& status) override;
  void on_refusal(std::uint64_t user, const protocol::CloseStatus& status) override;
  bool is_steady(transport::ClientIndex client) const override { return by_index_[client]->is_ready; }
  void on_steady_message(std::size_t reader, transport::ClientIndex client, protocol::LinkChannel channel,
                         ByteView message) override;
  void on_readers_done() override;

 private:
  /// What one reader has made of its clients' messages, for the parts of the gateway that all clients share.
  struct alignas(cache_line) ReaderOutput {
    std::vector<ClientEvent> events;
    /// The inputs of the events, one after another.
    ByteWriter inputs;
    /// The size of both that `output_bytes_` does not have yet.
    std::size_t unreported_bytes = 0;
    std::uint64_t messages_dropped = 0;
    /// How many more clients watch the cells.
    std::int64_t cell_watchers = 0;
  };

  void take_input(ClientSession& session, bool is_call, ByteReader& in, ReaderOutput& output);
  bool is_full(const ReaderOutput& output) const;
  void hand_in(ReaderOutput& output);
  void admit(ClientSession& session);
  void watch_cells(ClientSession& session, bool watches, ReaderOutput& output) const;
  double reconnect_grace_seconds(const ClientSession& session, const protocol::CloseStatus& status) const;

  Dependencies dependencies_;
  Bytes encoded_schema_;
  /// By reader.
  std::vector<ReaderOutput> outputs_;
  /// What they hold counts against the limit of the `UnackedInputs`.
  std::atomic<std::size_t> output_bytes_ = 0;
  std::uint64_t next_connection_;
  Instant now_;
  std::uint64_t tick_ = 0;
  bool is_world_paused_ = false;
  bool is_shutting_down_ = false;
  /// By client index.
  std::vector<transport::HugePool::Owned<ClientSession>> by_index_;
  std::vector<ClientSession*> sessions_;
  absl::flat_hash_map<std::uint64_t, ClientSession*> by_user_;
  std::vector<std::pair<UserId, bool>> presence_changes_;
};

}  // namespace shardless::gateway
