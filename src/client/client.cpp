#include "client/client_impl.hpp"

namespace shardless {

Client::Client(const Protocol& protocol, ClientOptions options)
    : Client(ClientAccess::make(protocol, std::move(options), {})) {}
Client::Client(std::unique_ptr<Impl> parts) : parts_(std::move(parts)) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

void Client::update() {
  parts_->receive();
  parts_->flush();
  parts_->errors.rethrow();
}

void Client::flush() { parts_->flush(); }
void Client::reconnect() { parts_->wants_new_connection = true; }
void Client::disconnect() { parts_->wants_to_leave = true; }

Client::State Client::state() const { return parts_->state; }
const std::string& Client::problem() const { return parts_->problem; }
UserId Client::user() const { return {parts_->welcome.user}; }
EntityId Client::avatar() const { return parts_->avatar; }
std::uint64_t Client::tick() const { return parts_->replica ? parts_->replica->tick() : 0; }
double Client::tick_hz() const { return parts_->welcome.tick_hz; }
double Client::smooth_tick() const { return parts_->replica ? parts_->replica->smooth_tick() : 0; }
double Client::pace() const { return parts_->replica ? parts_->replica->pace() : 0; }
PastWorld Client::past() const { return parts_->echo ? parts_->echo->world() : PastWorld{}; }
ClientStatistics Client::statistics() const { return parts_->statistics(); }

std::optional<RemoteEntity> Client::find(EntityId id) const {
  const client_side::ReplicaEntity* copy = parts_->replica ? parts_->replica->find(id) : nullptr;
  return copy != nullptr ? std::optional{RemoteEntity{*parts_->replica, *copy}} : std::nullopt;
}

std::vector<RemoteEntity> Client::entities() const {
  return parts_->replica ? parts_->replica->entities() : std::vector<RemoteEntity>{};
}

void Client::send_encoded(const detail::ValueType& type, const Bytes& bytes, const detail::ValueType* answer,
                          double timeout_seconds, std::function<void(std::optional<ByteView>)> done) {
  const protocol::WireType& own = parts_->own_type(type);
  if (answer == nullptr) return parts_->send(own, bytes);
  parts_->check_receivable(*answer);
  parts_->send(own, bytes, {{answer->name, timeout_seconds, std::move(done)}});
}

void Client::on_message(const detail::ValueType& type, std::function<void(ByteView)> handle) {
  parts_->check_receivable(type);
  // It may replace itself while it runs, and a copy would lose what a mutable lambda keeps.
  parts_->message_callbacks[std::string{type.name}] =
      [shared = std::make_shared<decltype(handle)>(std::move(handle))](ByteView bytes) { (*shared)(bytes); };
}

void Client::call_back(Impl& parts, detail::FunctionRef<void()> call) { parts.errors.guard(call); }

void Client::on_enter(OnEntity handle) {
  parts_->entity_callbacks.enter = parts_->errors.guarded(std::move(handle));
}
void Client::on_change(OnEntity handle) {
  parts_->entity_callbacks.change = parts_->errors.guarded(std::move(handle));
}
void Client::on_leave(std::function<void(const RemoteEntity&, Departure)> handle) {
  parts_->entity_callbacks.leave = parts_->errors.guarded(std::move(handle));
}
void Client::on_connect(std::function<void()> handle) {
  parts_->connect_callback = parts_->errors.guarded(std::move(handle));
}
void Client::on_disconnect(std::function<void(const std::string&)> handle) {
  parts_->disconnect_callback = parts_->errors.guarded(std::move(handle));
}
void Client::on_reset(std::function<void()> handle) {
  parts_->reset_callback = parts_->errors.guarded(std::move(handle));
}
void Client::on_bytes(std::function<void(ByteView)> handle) {
  parts_->bytes_callback = parts_->errors.guarded(std::move(handle));
}

void Client::watch_cells(std::function<void(const CellsReport&)> handle) {
  parts_->cells_callback = parts_->errors.guarded(std::move(handle));
  parts_->tell_about_cells();
}

}  // namespace shardless
