#include "client/c/polling_client.hpp"

#include "protocol/format/exact_copies.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

namespace shardless::c {
namespace {

using protocol::WireSchema;

static_assert(SHARDLESS_ENDED == static_cast<int>(Client::State::ended) &&
              SHARDLESS_RECONNECTED == static_cast<int>(Departure::reconnected));

ClientOptions client_options(const shardless_options& options, TicketHandoff& tickets) {
  ClientOptions made{.tickets = [&tickets] { return tickets.wait(); },
                     .extra_delay_seconds = options.extra_delay_seconds,
                     .authorities_file = options.authorities_file != nullptr ? options.authorities_file : "",
                     .conditions = {options.delay_ms, options.jitter_ms, options.loss}};
  if (options.patience_seconds != 0) made.patience_seconds = options.patience_seconds;
  if (options.development_url != nullptr)
    made.tickets = development_tickets(
        {options.development_url, {options.development_user}, options.development_websocket != 0});
  return made;
}

shardless_event event_of(std::int32_t kind, EntityId entity = {}) {
  shardless_event event{};
  event.kind = kind;
  event.entity = entity.value;
  return event;
}

}  // namespace

PollingClient::PollingClient(const shardless_options& options)
    : client(Protocol{{.max_message = DynamicValue::max_bytes}}, client_options(options, tickets)),
      client_impl_(ClientAccess::impl(client)) {
  listen();
}

void PollingClient::listen() {
  client.on_connect([this] {
    prediction_.reset();
    events.add(event_of(SHARDLESS_CONNECT));
  });
  client.on_disconnect(
      [this](const std::string& reason) { events.add(event_of(SHARDLESS_DISCONNECT), reason); });
  client.on_reset([this] { events.add(event_of(SHARDLESS_RESET)); });
  client.on_space([this](EntityId space) { events.add(event_of(SHARDLESS_SPACE, space)); });
  const auto note = [this](std::int32_t kind) {
    return [this, kind](const RemoteEntity& entity) {
      changed_[entity.id().value] |= client_impl_.replica->find(entity.id())->changed;
      events.add(event_of(kind, entity.id()));
    };
  };
  client.on_enter(note(SHARDLESS_ENTER));
  client.on_change(note(SHARDLESS_CHANGE));
  client.on_leave([this](const RemoteEntity& entity, Departure why) {
    shardless_event event = event_of(SHARDLESS_LEAVE, entity.id());
    event.departure = static_cast<std::int32_t>(why);
    events.add(event);
  });
  client.on_bytes([this](Client::ByteView bytes) {
    events.add(event_of(SHARDLESS_BYTES), {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  });
  client_impl_.any_message_callback = [this](std::size_t type, Client::ByteView bytes) {
    events.add(event_of(SHARDLESS_MESSAGE), kind_of(&WireSchema::to_clients, type), bytes);
  };
}

void PollingClient::refuse_callbacks(std::string_view function) const {
  if (is_polling_) throw UsageError(fmt::format("{} cannot be called inside a callback", function));
}

void PollingClient::poll() {
  refuse_callbacks("shardless_poll");
  is_polling_ = true;
  const absl::Cleanup finish = [this] { is_polling_ = false; };
  events.clear();
  changed_.clear();
  client_impl_.receive();
  if (tickets.take_request()) events.add(event_of(SHARDLESS_TICKET_WANTED));
  if (is_connected()) client_impl_.errors.guard([&] { update_prediction(); });
  client_impl_.flush();
  client_impl_.errors.rethrow();
}

void PollingClient::update_prediction() {
  try {
    if (callbacks_ && !prediction_) prediction_.emplace(client, *callbacks_);
    if (prediction_) prediction_->update();
  } catch (...) {
    // One that cannot start would fail every poll. One that has broken off starts afresh.
    if (!prediction_) callbacks_.reset();
    prediction_.reset();
    throw;
  }
}

void PollingClient::predict(std::optional<shardless_prediction> callbacks) {
  refuse_callbacks("shardless_predict");
  if (callbacks && callbacks->sample == nullptr) throw UsageError("sample is null");
  callbacks_ = callbacks;
  prediction_.reset();
}

const shardless_info& PollingClient::info() {
  const ClientStatistics path = client.statistics();
  return info_ = {.state = static_cast<std::int32_t>(client.state()),
                  .problem = client.problem().c_str(),
                  .user = client.user().value,
                  .avatar = client.avatar().value,
                  .tick = client.tick(),
                  .tick_hz = client.tick_hz(),
                  .pace = client.pace(),
                  .smooth_tick = client.smooth_tick(),
                  .position_step = protocol::predicted_position_step(client_impl_.server_schema()),
                  .predicted_tick = prediction_ ? prediction_->tick() : 0,
                  .predicted_phase = prediction_ ? prediction_->phase() : 0,
                  .round_trip_ms = path.round_trip_ms,
                  .jitter_ms = path.jitter_ms,
                  .loss = path.loss,
                  .space = client.space().value};
}

std::size_t PollingClient::index_of(Types types, std::string_view name, std::string_view verb) const {
  const auto index = protocol::find_type(client_impl_.replica->decoding_schema()->schema.*types, name);
  if (!index) throw UsageError(fmt::format("the server does not {} {:?}", verb, name));
  return *index;
}

DynamicValue::Kind PollingClient::kind_of(Types types, std::size_t index) const {
  const auto& decoding_schema = client_impl_.replica->decoding_schema();
  const protocol::WireType& type = (decoding_schema->schema.*types).at(index);
  return {decoding_schema, &type, &type.shape};
}

std::span<const std::uint64_t> PollingClient::entities() {
  ids_.clear();
  if (client_impl_.replica) {
    for (const auto& [id, row] : client_impl_.replica->table().in_order()) ids_.push_back(id);
  }
  return ids_;
}

const ByteWriter* PollingClient::peek(EntityId id, std::size_t component, bool is_smooth) const {
  const client_side::Replica& replica = *client_impl_.replica;
  const std::optional<std::uint32_t> row = replica.table().find(id);
  return row ? replica.peek(*row, component, is_smooth ? replica.smooth_tick(*row) : HUGE_VAL) : nullptr;
}

bool PollingClient::read(EntityId id, std::string_view component, bool is_smooth, DynamicValue& into) const {
  if (!client_impl_.replica) return false;
  const std::size_t index = index_of(&WireSchema::components, component, "replicate");
  const ByteWriter* value = peek(id, index, is_smooth);
  if (value == nullptr) return false;
  const auto& decoding_schema = client_impl_.replica->decoding_schema();
  into.assign(decoding_schema, decoding_schema->schema.components[index], value->bytes());
  return true;
}

bool PollingClient::read_numbers(std::span<const std::uint64_t> ids, std::string_view component,
                                 bool is_smooth, std::span<const char* const> fields, double* numbers) const {
  constexpr double absent = std::numeric_limits<double>::quiet_NaN();
  if (!client_impl_.replica) {
    std::fill_n(numbers, ids.size() * fields.size(), absent);
    return false;
  }
  const std::size_t index = index_of(&WireSchema::components, component, "replicate");
  const DynamicValue::Kind kind = kind_of(&WireSchema::components, index);
  DynamicValue value;
  value.assign_zeros(kind);
  std::vector<DynamicValue::FixedNumber> places;
  for (const char* field : fields) {
    if (const auto place = value.fixed_number(field)) places.push_back(*place);
  }
  for (const std::uint64_t id : ids) {
    const ByteWriter* found = peek({id}, index, is_smooth);
    if (found == nullptr) {
      numbers = std::fill_n(numbers, fields.size(), absent);
    } else if (places.size() == fields.size()) {
      for (const DynamicValue::FixedNumber& place : places) *numbers++ = place.in(found->bytes());
    } else {
      value.assign(kind.decoding_schema, *kind.type, found->bytes());
      for (const char* field : fields) *numbers++ = value.number<double>(field).value_or(absent);
    }
  }
  return true;
}

bool PollingClient::has_changed(EntityId id, std::string_view component) const {
  if (!client_impl_.replica) return false;
  const std::size_t index = index_of(&WireSchema::components, component, "replicate");
  const auto found = changed_.find(id.value);
  return found != changed_.end() &&
         (found->second & client_impl_.replica->decoding_schema()->layout.components[index].parts) != 0;
}

bool PollingClient::compose(std::string_view type, DynamicValue& into) const {
  if (!is_connected()) return false;
  into.assign_zeros(kind_of(&WireSchema::from_clients, index_of(&WireSchema::from_clients, type, "take")));
  return true;
}

const protocol::WireType& PollingClient::sendable_type_of(const DynamicValue& message) const {
  const std::string& name = message.kind().type->name;
  const protocol::WireType& type =
      *kind_of(&WireSchema::from_clients, index_of(&WireSchema::from_clients, name, "take")).type;
  if (!type.shape.same_as(*message.kind().shape))
    throw UsageError(fmt::format("the server's {} has other fields than this value; compose it anew", name));
  return type;
}

bool PollingClient::send(const DynamicValue& message) {
  if (is_connected()) client_impl_.send(sendable_type_of(message), message.bytes());
  return is_connected();
}

std::optional<std::uint64_t> PollingClient::call(const DynamicValue& request, std::string_view answer_type,
                                                 double timeout_seconds) {
  if (!is_connected()) return std::nullopt;
  const DynamicValue::Kind kind =
      kind_of(&WireSchema::to_clients, index_of(&WireSchema::to_clients, answer_type, "send"));
  shardless_event answer = event_of(SHARDLESS_ANSWER);
  answer.call = calls_ + 1;
  client_impl_.send(
      sendable_type_of(request), request.bytes(),
      {{kind.type->name, timeout_seconds, [this, kind, answer](std::optional<Client::ByteView> bytes) {
          bytes ? events.add(answer, kind, *bytes) : events.add(answer, kind.type->name);
        }}});
  return ++calls_;
}

}  // namespace shardless::c
