#include "client/client_impl.hpp"

#include "transport/ticket.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

namespace shardless {

using protocol::FromClient;
using protocol::FromGateway;

namespace {

void check_delay_option(std::string_view name, double seconds) {
  constexpr double longest = 60;
  if (!(seconds >= 0 && seconds <= longest))
    throw UsageError(fmt::format("ClientOptions::{} is {}; it must be from 0 to {}", name, seconds, longest));
}

}  // namespace

Client::Impl::Impl(const Protocol& protocol, ClientOptions options, client_side::ClientPlatform platform)
    : protocol_(protocol),
      own_schema_(client_side::DecodingSchema::of(protocol::WireSchema::of(protocol))),
      options_(std::move(options)),
      platform_(std::move(platform)),
      reconnector_(options_, platform_, transport::link_options(protocol.definition().options)),
      now_(platform_.now()) {
  check_delay_option("past_seconds", options_.past_seconds);
  check_delay_option("extra_delay_seconds", options_.extra_delay_seconds);
  reconnector_.begin(now_);
}

Client::Impl::~Impl() {
  if (connection_) connection_->shut_down("the client has gone", platform_.now());
}

void Client::Impl::lose_connection(std::string reason, bool is_final) {
  const bool was_connected =
      std::exchange(state, is_final ? State::ended : State::connecting) == State::connected;
  problem = std::move(reason);
  connection_.reset();
  is_dismissed_ = false;
  was_connected ? reconnector_.begin(now_) : reconnector_.note_failure(now_);
  if (was_connected || is_final) calls_.expire(Instant::max());
  if ((was_connected || is_final) && disconnect_callback) disconnect_callback(problem);
}

void Client::Impl::receive() {
  if (std::exchange(is_receiving_, true))
    throw UsageError("a client cannot be updated inside its own callback");
  const absl::Cleanup finish = [this] { is_receiving_ = false; };
  now_ = platform_.now();
  if (replica) replica->set_time(now_);
  if (delayed_replica) delayed_replica->set_time(now_);
  calls_.expire(now_);
  if (std::exchange(wants_new_connection, false)) {
    if (connection_) lose_connection("the client has asked for another connection", false);
    state = State::connecting;
    wants_to_leave = false;
    reconnector_.begin(now_);
  }
  if (state == State::ended) return;
  if (wants_to_leave && state == State::connecting) return lose_connection("the client has left", true);
  if (!connection_ && reconnector_.has_given_up(now_))
    return lose_connection(fmt::format("no connection within {:g} s: {}", options_.patience_seconds, problem),
                           true);
  if (!connection_) connection_ = reconnector_.poll(now_, problem);
  if (!connection_) return;

  if (wants_to_leave) connection_->link().close("the client has left");
  connection_->receive(now_, *this);
  if (!connection_->is_finished()) return;
  using enum protocol::CloseCause;
  const protocol::CloseStatus status = *connection_->close_status();
  const bool is_refusal = status.cause == wrong_version || status.cause == violation;
  lose_connection(status.reason, is_dismissed_ || is_refusal || wants_to_leave);
}

void Client::Impl::flush() {
  if (connection_) connection_->write(platform_.now());
}

void Client::Impl::on_welcome(ByteReader& in) {
  const auto received = decode<protocol::Welcome>(in);
  server_schema_ = client_side::DecodingSchema::of(protocol::WireSchema::read(in));
  if (const auto mismatch = own_schema_->schema.mismatch(server_schema_->schema))
    throw InputError("the client does not suit the server: " + *mismatch);
  client_side::Replica fresh{received, server_schema_->schema, protocol_, options_.extra_delay_seconds};
  if (replica) replica->clear(entity_callbacks);
  replica.emplace(std::move(fresh)).set_time(now_);
  if (options_.past_seconds > 0)
    delayed_replica.emplace(
        client_side::Replica{received, server_schema_->schema, protocol_, options_.extra_delay_seconds},
        options_.past_seconds);
  welcome = received;
  avatar = {};
  state = State::connected;
  ++connections_;
  send_reliably(encode(FromClient::ready));
  if (cells_callback) send_watch_cells();
  waiting_bytes_ = 0;
  for (const QueuedMessage& queued : std::exchange(waiting_, {})) {
    if (queued.call == 0 || calls_.is_open(queued.call)) transmit(queued);
  }
  if (connect_callback) connect_callback();
}

void Client::Impl::on_typed(bool is_reply, ByteReader& in) {
  const std::uint32_t call = is_reply ? in.number<std::uint32_t>() : 0;
  const std::uint64_t index = in.count();
  if (index >= server_schema_->schema.to_clients.size())
    throw InputError(fmt::format("there is no server message of type {}", index));
  const std::string& type = server_schema_->schema.to_clients[index].name;
  if (is_reply) return calls_.answer(call, type, in.raw(in.remaining()));
  if (any_message_callback) return any_message_callback(index, in.raw(in.remaining()));
  const auto found = message_callbacks.find(type);
  // It may replace itself.
  if (found != message_callbacks.end()) std::function{found->second}(in.raw(in.remaining()));
}

void Client::Impl::on_message(protocol::LinkChannel channel, ByteView message) {
  ByteReader in{message};
  const auto kind = decode<FromGateway>(in);
  if (kind == FromGateway::dismissal) {
    is_dismissed_ = true;
  } else if (state != State::connected) {
    if (kind == FromGateway::welcome && channel == protocol::LinkChannel::reliable) on_welcome(in);
  } else if (kind == FromGateway::message || kind == FromGateway::reply) {
    on_typed(kind == FromGateway::reply, in);
  } else if (kind == FromGateway::avatar) {
    avatar = decode<EntityId>(in);
  } else if (kind == FromGateway::pace) {
    const auto pace = in.number<float>();
    if (!(pace >= 0 && pace <= 1)) throw InputError("the server's pace makes no sense");
    replica->set_pace(pace);
  } else if (kind == FromGateway::state) {
    ByteWriter receipt = protocol::begin_message(FromClient::received);
    receipt.count(in.count());
    on_state(0, in.raw(in.remaining()));
    send_reliably(receipt.bytes());
  } else if (kind == FromGateway::bytes && bytes_callback) {
    bytes_callback(in.raw(in.remaining()));
  } else if (kind == FromGateway::cells && cells_callback) {
    cells_callback(decode<CellsReport>(in));
  } else if (kind == FromGateway::reset && reset_callback) {
    reset_callback();
  }
}

bool Client::Impl::on_state(std::uint64_t /*packet*/, ByteView section) {
  if (state != State::connected) return false;
  if (options_.keeps_entities) {
    replica->apply(section, entity_callbacks, avatar);
    if (delayed_replica) delayed_replica->add(section, avatar, replica->pace(), now_);
  } else {
    protocol::BitReader bits{section};
    replica->skim(bits, entity_callbacks);
  }
  return true;
}

void Client::Impl::send_watch_cells() {
  if (state == State::connected)
    send_reliably(encode(std::pair{FromClient::watch_cells, static_cast<bool>(cells_callback)}));
}

void Client::Impl::check_receivable(const detail::ValueType& type) const {
  if (!protocol::find_type(own_schema_->schema.to_clients, type.name))
    throw UsageError(fmt::format("{0} is not in the client's protocol; add to_clients<{0}>()", type.name));
}

void Client::Impl::transmit(const QueuedMessage& queued) {
  const std::size_t index = protocol::find_type(server_schema_->schema.from_clients, queued.type).value();
  ByteWriter message = protocol::begin_message(queued.call != 0 ? FromClient::call : FromClient::message);
  if (queued.call != 0) encode(message, std::pair{queued.call, queued.timeout_ms});
  message.count(index);
  message.raw(queued.bytes.data(), queued.bytes.size());
  const Reliability reliability =
      queued.call != 0 ? Reliability::reliable : server_schema_->schema.from_clients[index].reliability;
  connection_->link().send(transport::channel_for(reliability), message.bytes());
}

const protocol::WireType& Client::Impl::own_type(const detail::ValueType& type) const {
  const auto index = protocol::find_type(own_schema_->schema.from_clients, type.name);
  if (!index)
    throw UsageError(fmt::format("{0} is not in the client's protocol; add from_clients<{0}>()", type.name));
  return own_schema_->schema.from_clients[*index];
}

void Client::Impl::send(const protocol::WireType& type, const Bytes& bytes, std::optional<Call> call) {
  if (bytes.size() > type.max_bytes) {
    const bool is_own_limit = type.max_bytes < protocol_.definition().options.max_message;
    throw UsageError(fmt::format("cannot send a {} of {} bytes: {} is {}", type.name, bytes.size(),
                                 is_own_limit ? "its max_bytes" : "ProtocolOptions::max_message",
                                 type.max_bytes));
  }
  if (ByteReader fields{bytes}; !protocol::skip_finite(type.shape, fields))
    throw UsageError(fmt::format("cannot send a {} that holds a number that is not finite", type.name));

  QueuedMessage queued{type.name, bytes};
  const bool must_wait = state == State::connecting && (call || type.reliability == Reliability::reliable);
  // They must all find room in the link's queue at once.
  const std::size_t max_waiting = transport::link_options(protocol_.definition().options).max_send_queue / 2;
  if (must_wait && waiting_bytes_ + sizeof queued + bytes.size() > max_waiting)
    throw Error(fmt::format("cannot send a {}: {} bytes of messages, the most, wait for a connection",
                            type.name, max_waiting));
  if (call) {
    const double timeout_seconds = call->timeout_seconds;
    if (!(timeout_seconds > 0 && timeout_seconds <= protocol::max_call_seconds))
      throw UsageError(fmt::format("a call's time-out is {} s; it must be above 0 and at most {}",
                                   timeout_seconds, protocol::max_call_seconds));
    queued.timeout_ms = static_cast<std::uint32_t>(1000 * timeout_seconds);
    queued.call = calls_.open(call->answer_type,
                              state == State::ended ? now_ : platform_.now() + from_seconds(timeout_seconds),
                              std::move(call->done));
  }
  if (state == State::connected) return transmit(queued);
  if (!must_wait) return;
  waiting_bytes_ += sizeof queued + bytes.size();
  waiting_.push_back(std::move(queued));
}

ClientStatistics Client::Impl::statistics() const {
  const protocol::LinkStatistics link =
      connection_ ? connection_->link().statistics() : protocol::LinkStatistics{};
  return {.round_trip_ms = 1000 * in_seconds(link.round_trip),
          .jitter_ms = 1000 * in_seconds(link.jitter),
          .loss = link.loss,
          .packets_sent = link.packets_sent,
          .packets_received = link.packets_received,
          .bytes_sent = link.bytes_sent,
          .bytes_received = link.bytes_received,
          .send_queue = link.send_queue,
          .updates = replica ? replica->updates() : 0,
          .connections = connections_,
          .callback_errors = errors.count()};
}

}  // namespace shardless
