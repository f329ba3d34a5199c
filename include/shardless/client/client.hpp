#pragma once

#include <shardless/client/remote_entity.hpp>
#include <shardless/core/error.hpp>
#include <shardless/detail/base/function_ref.hpp>
#include <shardless/replicate/protocol.hpp>
#include <shardless/replicate/ticket.hpp>

#include <functional>

namespace shardless {

/// What a simulated path does to each packet, in each direction.
struct NetworkConditions {
  double delay_ms = 0;
  /// Up to this much more or less.
  double jitter_ms = 0;
  /// Chances, from 0 to 1.
  double loss = 0;
  double duplication = 0;
};

/// Is called for each attempt to connect, on a thread of its own, so it may block and throw. It may name
/// another gateway each time.
using TicketSource = std::function<Ticket()>;

struct DevelopmentServer {
  std::string url = "http://127.0.0.1:8080";
  /// None: a random one, which lasts for all connections.
  UserId user{};
  bool websocket = false;
};

/// Tickets from a server that listens on loopback and has no key.
TicketSource development_tickets(const DevelopmentServer& server = {});

struct ClientOptions {
  TicketSource tickets = development_tickets();
  /// For how long it tries to connect, at first and after each loss.
  double patience_seconds = 60;
  /// Is added to the delay of `RemoteEntity::smooth`, up to a minute.
  double extra_delay_seconds = 0;
  /// A PEM file of the authorities to trust for `wss`, in place of the system's.
  std::string authorities_file{};
  /// A bad path to put before the real one.
  NetworkConditions conditions{};
  /// False for bots that only make load: they acknowledge entities, and keep none.
  bool keeps_entities = true;
  /// How far back `Client::past` lies, up to a minute. 0: there is none.
  double past_seconds = 0;
};

/// What a client had in view some seconds ago. It is valid until the next `Client::update`.
struct PastWorld {
  double smooth_tick = 0;
  EntityId avatar{};
  /// In order of id.
  std::vector<RemoteEntity> entities{};
  EntityId space{};
};

/// Those that concern the link are for the present connection.
struct ClientStatistics {
  double round_trip_ms = 0;
  double jitter_ms = 0;
  /// The share of its recent packets that was lost.
  double loss = 0;
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_received = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  /// Bytes of reliable messages that are not acknowledged yet.
  std::size_t send_queue = 0;
  /// Entities' states that it has read.
  std::uint64_t updates = 0;
  std::uint64_t connections = 0;
  /// How often a callback has thrown.
  std::uint64_t callback_errors = 0;
};

/// A player's end of a game. One thread uses it, and all its callbacks run inside `update`.
class Client {
 public:
  enum class State : std::uint8_t { connecting, connected, ended };
  using OnEntity = std::function<void(const RemoteEntity& entity)>;
  using ByteView = std::span<const std::byte>;

  /// Throws `UsageError` for a mistake in the protocol.
  explicit Client(const Protocol& protocol, ClientOptions options = {});
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  /// Closes the connection, but does not wait for messages that are still queued.
  ~Client();

  /// Receives, calls back, and sends. Call it once a frame; it never waits. If a callback throws, the rest
  /// still run, and the exception is thrown on at the end. Of several, each call throws one.
  void update();
  /// Sends what is queued now, not in the next `update`.
  void flush();
  /// Gives this connection up without telling the server, and makes another.
  void reconnect();
  /// Leaves once its reliable messages have arrived. Go on with `update` until the state is `ended`.
  void disconnect();

  State state() const;
  /// Why the last connection or attempt has ended. It may be the server's own text.
  const std::string& problem() const;
  UserId user() const;
  /// The entity that the user has at present, if any.
  EntityId avatar() const;
  /// The space that it has in view, which is that of its avatar. No id stands for the open world.
  EntityId space() const;
  /// The latest that it has heard of.
  std::uint64_t tick() const;
  /// The moment that `RemoteEntity::smooth` shows of all entities that come in every tick.
  double smooth_tick() const;
  double tick_hz() const;
  /// The share of `tick_hz` at which the server runs: 1 unless it is overloaded, and 0 while it stands still.
  double pace() const;
  ClientStatistics statistics() const;

  std::optional<RemoteEntity> find(EntityId id) const;
  /// In order of id.
  std::vector<RemoteEntity> entities() const;
  /// A second world that runs `ClientOptions::past_seconds` behind this one, as for a kill-cam.
  PastWorld past() const;

  /// A reliable message waits for a connection, and is lost only with one. Throws `UsageError` for one that
  /// the gateway would refuse.
  template <class Content>
  void send(const Content& message) {
    send_encoded(detail::value_type<Content>, encode(message), nullptr, 0, {});
  }

  /// `done` is called once: with the answer, or with none after the time-out or the end of the connection.
  template <class Answer, class Request>
  void call(const Request& request, std::function<void(std::optional<Answer>)> done,
            double timeout_seconds = 5) {
    send_encoded(detail::value_type<Request>, encode(request), &detail::value_type<Answer>, timeout_seconds,
                 [impl = impl_.get(), done = std::move(done)](std::optional<ByteView> bytes) {
                   auto answer = bytes ? std::optional{decode<Answer>(*bytes)} : std::nullopt;
                   if (done) call_back(*impl, [&] { done(std::move(answer)); });
                 });
  }

  // Each of these replaces the callback that there was.

  template <class Content>
  void on(std::function<void(const Content&)> handle) {
    on_message(detail::value_type<Content>, [impl = impl_.get(), handle = std::move(handle)](ByteView bytes) {
      const auto message = decode<Content>(bytes);
      if (handle) call_back(*impl, [&] { handle(message); });
    });
  }
  void on_enter(OnEntity handle);
  void on_change(OnEntity handle);
  /// The entity can still be read.
  void on_leave(std::function<void(const RemoteEntity& entity, Departure why)> handle);
  /// For each change of `space`: after the former's entities with a position have left, and before any enter.
  void on_space(std::function<void(EntityId space)> handle);
  /// For each connection, and for the end of each. After the latter, `state` tells whether it tries again.
  void on_connect(std::function<void()> handle);
  void on_disconnect(std::function<void(const std::string& reason)> handle);
  /// The server has lost some inputs in a crash, so what the client has seen of the last second may not have
  /// happened.
  void on_reset(std::function<void()> handle);
  /// From `Relay::send_bytes`.
  void on_bytes(std::function<void(ByteView bytes)> handle);
  /// Has the server report its cells twice a second, or with no callback stop that. It needs
  /// `GatewayOptions::shows_cells`.
  void watch_cells(std::function<void(const CellsReport& report)> handle);

 private:
  class Impl;
  friend struct ClientAccess;

  explicit Client(std::unique_ptr<Impl> impl);

  void send_encoded(const detail::ValueType& type, const Bytes& bytes, const detail::ValueType* answer,
                    double timeout_seconds, std::function<void(std::optional<ByteView>)> done);
  void on_message(const detail::ValueType& type, std::function<void(ByteView)> handle);
  /// Decoding stays outside of it, since bytes that make no sense are the server's fault.
  static void call_back(Impl& impl, detail::FunctionRef<void()> call);

  std::unique_ptr<Impl> impl_;
};

}  // namespace shardless
