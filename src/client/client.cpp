#include "client/client_impl.hpp"

namespace shardless {

Client::Client(const Protocol& protocol, ClientOptions options)
    : Client(ClientAccess::make(protocol, std::move(options), {})) {}
Client::Client(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

void Client::update() {
  impl_->receive();
  impl_->flush();
  impl_->errors.rethrow();
}

void Client::flush() { impl_->flush(); }
void Client::reconnect() { impl_->wants_new_connection = true; }
void Client::disconnect() { impl_->wants_to_leave = true; }

Client::State Client::state() const { return impl_->state; }
const std::string& Client::problem() const { return impl_->problem; }
UserId Client::user() const { return {impl_->welcome.user}; }
EntityId Client::avatar() const { return impl_->avatar; }
EntityId Client::space() const { return impl_->replica ? impl_->replica->space() : EntityId{}; }
std::uint64_t Client::tick() const { return impl_->replica ? impl_->replica->tick() : 0; }
double Client::tick_hz() const { return impl_->welcome.tick_hz; }
double Client::smooth_tick() const { return impl_->replica ? impl_->replica->smooth_tick() : 0; }
double Client::pace() const { return impl_->replica ? impl_->replica->pace() : 0; }
PastWorld Client::past() const {
  return impl_->delayed_replica ? impl_->delayed_replica->world() : PastWorld{};
}
ClientStatistics Client::statistics() const { return impl_->statistics(); }

std::optional<RemoteEntity> Client::find(EntityId id) const {
  const auto row = impl_->replica ? impl_->replica->table().find(id) : std::nullopt;
  return row ? std::optional{RemoteEntity{*impl_->replica, *row}} : std::nullopt;
}

std::vector<RemoteEntity> Client::entities() const {
  return impl_->replica ? impl_->replica->entities() : std::vector<RemoteEntity>{};
}

void Client::send_encoded(const detail::ValueType& type, const Bytes& bytes, const detail::ValueType* answer,
                          double timeout_seconds, std::function<void(std::optional<ByteView>)> done) {
  const protocol::WireType& own = impl_->own_type(type);
  if (answer == nullptr) return impl_->send(own, bytes);
  impl_->check_receivable(*answer);
  impl_->send(own, bytes, {{answer->name, timeout_seconds, std::move(done)}});
}

void Client::on_message(const detail::ValueType& type, std::function<void(ByteView)> handle) {
  impl_->check_receivable(type);
  // It may replace itself while it runs, and a copy would lose what a mutable lambda keeps.
  impl_->message_callbacks[std::string{type.name}] =
      [shared = std::make_shared<decltype(handle)>(std::move(handle))](ByteView bytes) { (*shared)(bytes); };
}

void Client::call_back(Impl& impl, detail::FunctionRef<void()> call) { impl.errors.guard(call); }

void Client::on_enter(OnEntity handle) {
  impl_->entity_callbacks.enter = impl_->errors.guarded(std::move(handle));
}
void Client::on_change(OnEntity handle) {
  impl_->entity_callbacks.change = impl_->errors.guarded(std::move(handle));
}
void Client::on_leave(std::function<void(const RemoteEntity&, Departure)> handle) {
  impl_->entity_callbacks.leave = impl_->errors.guarded(std::move(handle));
}
void Client::on_space(std::function<void(EntityId)> handle) {
  impl_->entity_callbacks.space = impl_->errors.guarded(std::move(handle));
}
void Client::on_connect(std::function<void()> handle) {
  impl_->connect_callback = impl_->errors.guarded(std::move(handle));
}
void Client::on_disconnect(std::function<void(const std::string&)> handle) {
  impl_->disconnect_callback = impl_->errors.guarded(std::move(handle));
}
void Client::on_reset(std::function<void()> handle) {
  impl_->reset_callback = impl_->errors.guarded(std::move(handle));
}
void Client::on_bytes(std::function<void(ByteView)> handle) {
  impl_->bytes_callback = impl_->errors.guarded(std::move(handle));
}

void Client::watch_cells(std::function<void(const CellsReport&)> handle) {
  impl_->cells_callback = impl_->errors.guarded(std::move(handle));
  impl_->send_watch_cells();
}

}  // namespace shardless
