#include "client/c/callback_prediction.hpp"

namespace shardless::c {
namespace {

using shooter::input_window;
using shooter::InputTiming;

/// The shape of the game's input, if these are timed inputs.
const Shape* input_in(const Shape& packet) {
  const auto is_pair = [](const Shape& shape) {
    return shape.kind == Shape::Kind::record && shape.parts.size() == 2;
  };
  if (!is_pair(packet) || packet.parts[1].kind != Shape::Kind::list) return nullptr;
  const Shape& controls = packet.parts[1].parts.front();
  return is_pair(controls) ? &controls.parts.front() : nullptr;
}

}  // namespace

CallbackPrediction::CallbackPrediction(Client& client, const shardless_prediction& callbacks)
    : client_(&client), client_impl_(&ClientAccess::impl(client)), callbacks_(callbacks) {
  const auto& decoding_schema = client_impl_->replica->decoding_schema();
  const protocol::WireSchema& schema = decoding_schema->schema;
  const auto packet = protocol::find_type(schema.from_clients, "TimedInputs");
  const auto timing = protocol::find_type(schema.components, "InputTiming");
  const Shape* input = packet ? input_in(schema.from_clients[*packet].shape) : nullptr;
  if (input == nullptr || !timing || !schema.components[*timing].shape.same_as(shape_of<InputTiming>()))
    throw UsageError("the server takes no timed inputs; its protocol must come from shooter::protocol");
  input_ = {decoding_schema, &schema.from_clients[*packet], input};
  timing_index_ = *timing;
}

std::optional<InputTiming> CallbackPrediction::timing() const {
  const client_side::ReplicaEntity* avatar = client_impl_->replica->find(client_impl_->avatar);
  const auto bytes =
      avatar != nullptr ? client_impl_->replica->bytes_of(*avatar, timing_index_) : std::nullopt;
  return bytes ? std::optional{decode<InputTiming>(*bytes)} : std::nullopt;
}

void CallbackPrediction::start() {
  // It is too late for these, so the server will guess them.
  shardless_value idle;
  idle.assign_zeros(input_);
  if (clock_) {
    clock_->restart(*client_, client_impl_->now(), idle.bytes());
  } else {
    clock_.emplace(*client_, client_impl_->now());
  }
  inputs_.assign(input_window, idle);
  avatar_ = {};
}

void CallbackPrediction::make_tick() {
  const std::uint64_t next = clock_->tick() + 1;
  shardless_value input;
  input.assign_zeros(input_);
  callbacks_.sample(callbacks_.context, next, &input);
  if (input.kind().shape != input_.shape) throw UsageError("sample has given its input another type");

  clock_->add(client_side::encoded_controls(input.bytes(), clock_->next_lag(*client_)));
  if (inputs_.size() == 2 * input_window) inputs_.pop_front();
  inputs_.push_back(std::move(input));
  if (callbacks_.step != nullptr && avatar_ != EntityId{})
    callbacks_.step(callbacks_.context, next, &inputs_.back(), 0);
}

void CallbackPrediction::reconcile() {
  // One that has lost its `Controls` has no timing, and the caller's state must not run away from it.
  const client_side::ReplicaEntity* found = client_impl_->replica->find(client_impl_->avatar);
  if (found == nullptr || (found->id != avatar_ && !timing())) return;
  const client_side::ReplicaEntity& avatar = *found;
  const bool is_forced = avatar.id != avatar_ || avatar.space != space_;
  if ((!is_forced && avatar.tick <= compared_) || clock_->tick() - avatar.tick > inputs_.size()) return;
  avatar_ = avatar.id;
  space_ = avatar.space;
  compared_ = avatar.tick;
  while (inputs_.size() > clock_->tick() - compared_) inputs_.pop_front();

  const bool has_gone_back = callbacks_.rollback != nullptr &&
                             callbacks_.rollback(callbacks_.context, compared_, is_forced ? 1 : 0) != 0;
  if (callbacks_.step == nullptr || !(has_gone_back || is_forced)) return;
  std::uint64_t tick = compared_;
  for (const shardless_value& input : inputs_) callbacks_.step(callbacks_.context, ++tick, &input, 1);
}

void CallbackPrediction::update() {
  const std::optional<InputTiming> reported = timing();
  if (clock_) clock_->advance(client_impl_->now(), *client_, reported);
  if (clock_ && clock_->is_far_behind()) clock_.reset();
  if (!clock_ && !reported) return;
  if (!clock_) start();

  // After a long frame the server's state can be ahead, and must wait.
  const bool is_ahead = clock_->tick() >= client_->tick();
  if (is_ahead) reconcile();
  if (const auto packet = clock_->make_due_ticks(*client_, reported, [&] { make_tick(); }))
    client_impl_->send(*input_.type, *packet);
  if (clock_->tick() < client_->tick()) start();
  if (!is_ahead) reconcile();
}

}  // namespace shardless::c
