#pragma once

#include "client/callback_errors.hpp"
#include "client/pending_calls.hpp"
#include "client/reconnector.hpp"
#include "client/replica/delayed_replica.hpp"

namespace shardless {

/// A client's side of the protocol, over one connection after another.
class Client::Impl final : private protocol::Link::Handler {
 public:
  struct Call {
    /// `done` may be what keeps it alive.
    std::string_view answer_type;
    double timeout_seconds;
    client_side::PendingCalls::Done done;
  };

  Impl(const Protocol& protocol, ClientOptions options, client_side::ClientPlatform platform);
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl();

  /// What callbacks throw meanwhile waits in `errors`, for whoever drives the client to throw on.
  void receive();
  void flush();
  /// The type must be one of `own_type`, unless there is a connection.
  void send(const protocol::WireType& type, const Bytes& bytes, std::optional<Call> call = {});
  /// Among the messages that its own protocol may send. Throws `UsageError`.
  const protocol::WireType& own_type(const detail::ValueType& type) const;
  void check_receivable(const detail::ValueType& type) const;
  void send_watch_cells();
  ClientStatistics statistics() const;
  const Protocol& protocol() const { return protocol_; }
  const protocol::WireSchema& server_schema() const { return server_schema_->schema; }
  /// As of the last `receive`.
  Instant now() const { return now_; }

  State state = State::connecting;
  std::string problem;
  protocol::Welcome welcome;
  EntityId avatar;
  /// That of the last connection, until the next is made.
  std::optional<client_side::Replica> replica;
  std::optional<client_side::DelayedReplica> delayed_replica;
  /// Both are acted on in the next `receive`, since a callback may ask for them.
  bool wants_new_connection = false;
  bool wants_to_leave = false;

  client_side::CallbackErrors errors;
  // Each of these must keep what the game's code throws in `errors`.
  client_side::EntityCallbacks entity_callbacks;
  std::map<std::string, std::function<void(ByteView)>, std::less<>> message_callbacks;
  /// For a client that has no types of its own. It is given an index into the server's.
  std::function<void(std::size_t type, ByteView bytes)> any_message_callback;
  std::function<void()> connect_callback;
  std::function<void(const std::string&)> disconnect_callback;
  std::function<void()> reset_callback;
  std::function<void(ByteView)> bytes_callback;
  std::function<void(const CellsReport&)> cells_callback;

 private:
  /// A message or call that has yet to find a connection.
  struct QueuedMessage {
    std::string_view type;
    Bytes bytes;
    /// 0 for a message.
    std::uint32_t call = 0;
    std::uint32_t timeout_ms = 0;
  };

  void on_open() override {}
  void on_message(protocol::LinkChannel channel, ByteView message) override;
  bool on_state(std::uint64_t packet, ByteView section) override;

  void on_welcome(ByteReader& in);
  void on_typed(bool is_reply, ByteReader& in);
  void transmit(const QueuedMessage& queued);
  void lose_connection(std::string reason, bool is_final);
  void send_reliably(ByteView message) { connection_->link().send(protocol::LinkChannel::reliable, message); }

  Protocol protocol_;
  std::shared_ptr<const client_side::DecodingSchema> own_schema_;
  ClientOptions options_;
  client_side::ClientPlatform platform_;
  client_side::Reconnector reconnector_;
  std::unique_ptr<transport::ClientConnection> connection_;
  std::shared_ptr<const client_side::DecodingSchema> server_schema_ = own_schema_;
  bool is_dismissed_ = false;
  bool is_receiving_ = false;
  Instant now_;
  std::vector<QueuedMessage> waiting_;
  std::size_t waiting_bytes_ = 0;
  client_side::PendingCalls calls_;
  std::uint64_t connections_ = 0;
};

/// What the parts above `client` may do with one, beyond its public interface.
struct ClientAccess {
  using Impl = Client::Impl;

  static Impl& impl(const Client& client) { return *client.impl_; }
  static Client make(const Protocol& protocol, ClientOptions options, client_side::ClientPlatform platform) {
    return Client{std::make_unique<Client::Impl>(protocol, std::move(options), std::move(platform))};
  }
};

}  // namespace shardless
