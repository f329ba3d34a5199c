#include "client/prediction/predictor_impl.hpp"

#include "client/prediction/client_rules.hpp"
#include "shooter/systems.hpp"

#include <fmt/format.h>

namespace shardless::shooter {

using detail::value_type;

namespace {

Bytes idle_input_of(const ValueType& controls) {
  Column idle{controls};
  idle.resize(1);
  ByteWriter out;
  idle.encode(out);
  Bytes input = out.take();
  // The lag follows the input.
  input.resize(input.size() - sizeof(float));
  return input;
}

void require_of_prediction(std::string_view name, double value) {
  if (!(value >= 0))
    throw UsageError(fmt::format("PredictionOptions::{} is {}; it must be a number from 0 up", name, value));
}

}  // namespace

Predictor::Impl::Impl(Client& its_client, const Game& game, const PredictionOptions& options,
                      const Types& types)
    : client(its_client),
      client_impl_(ClientAccess::impl(client)),
      game_(game),
      options_(options),
      types_(types),
      idle_input_(idle_input_of(*types.controls)),
      effects_(game.definition().world.tick_hz) {
  require_of_prediction("smoothing_seconds", options.smoothing_seconds);
  require_of_prediction("max_smoothed_distance", options.max_smoothed_distance);
  require_of_prediction("max_ping_for_hits_ms", options.max_ping_for_hits_ms);
  const Protocol& protocol = client_impl_.protocol();
  if (std::ranges::count(protocol.definition().from_clients, types.packet,
                         &detail::ProtocolDefinition::Message::type) == 0)
    throw UsageError(
        "the client's protocol has no inputs of this type; make it with shooter::protocol<Input>");
  // Mistakes show now, not once there is a server.
  cell.emplace(game_, protocol, protocol::WireSchema::of(protocol), *types.controls, UserId{});
}

Predictor::Impl::~Impl() {
  for (const auto& [type, callback] : effect_callbacks_)
    client_impl_.message_callbacks.erase(std::string{type->name});
}

void Predictor::Impl::on_effect(const ValueType& type, OnEffect handle) {
  client_impl_.check_receivable(type);
  effect_callbacks_[&type] = std::move(handle);
  client_impl_.message_callbacks[std::string{type.name}] = [this, &type](Client::ByteView effect) {
    note_effect(type, {effect.begin(), effect.end()}, false);
  };
}

void Predictor::Impl::note_effect(const ValueType& type, Bytes effect, bool is_predicted) {
  ByteReader in{effect};
  const EffectLog::Key key{&type, decode<EntityId>(in), in.number<std::uint64_t>()};
  if (is_predicted ? effects_.note_predicted(key) : effects_.note_sent(key))
    due_effects_.emplace_back(&type, std::move(effect), is_predicted);
}

void Predictor::Impl::note_message(const ValueType& type, const MessageRef& message, bool is_replay) {
  if (effect_callbacks_.contains(&type)) {
    ByteWriter effect;
    type.encode(effect, message.value, 1);
    note_effect(type, effect.take(), true);
  } else if (&type == &value_type<ShotQuery> && !is_replay &&
             effect_callbacks_.contains(&value_type<Effect<Hit>>) && predicts_hits()) {
    const auto& query = *static_cast<const ShotQuery*>(message.value);
    // The shooter may be predicted to be in a space that is not in view yet.
    if (const auto hit =
            query.space == client.space() ? trace({message.envelope->sender}, query.shot) : std::nullopt)
      note_effect(value_type<Effect<Hit>>, encode(Effect<Hit>{hit->shooter, hit->fired_tick, *hit}), true);
  }
}

std::optional<Hit> Predictor::Impl::trace(EntityId shooter, const Shot& shot) const {
  if (replica() == nullptr) return std::nullopt;
  const bool has_turns = is_replicated(value_type<Orientation>, client_impl_.protocol());
  const protocol::PartMask shaped = replica()->parts_of(value_type<HitShape>);
  std::optional<Hit> nearest;
  for (const auto& [id, entity] : replica()->by_id()) {
    if (entity->id == shooter || (entity->parts & shaped) == 0) continue;
    const RemoteEntity target{*replica(), entity->row};
    const std::optional<Position> position = target.smooth<Position>();
    const std::optional<Orientation> turn = has_turns ? target.smooth<Orientation>() : std::nullopt;
    std::optional<Hit> hit =
        position ? geometry().hit(shot, {*position, turn.value_or(Orientation{}), *target.smooth<HitShape>()})
                 : std::nullopt;
    if (!hit) continue;
    hit->shooter = shooter;
    hit->target = entity->id;
    hit->fired_tick = run ? run->timeline.tick() + 1 : 0;
    if (!nearest || is_nearer(*hit, *nearest)) nearest = hit;
  }
  return nearest;
}

std::optional<InputTiming> Predictor::Impl::timing() const {
  const std::optional<RemoteEntity> avatar = client.find(client.avatar());
  return avatar ? avatar->get<InputTiming>() : std::nullopt;
}

void Predictor::Impl::follow_connection() {
  if (std::exchange(connections_, client.statistics().connections) == client.statistics().connections) return;
  if (const double own = game_.definition().world.tick_hz; own != client.tick_hz())
    throw UsageError(fmt::format("the server runs at {} ticks a second, and the client's game at {}",
                                 client.tick_hz(), own));
  drop_run();
}

void Predictor::Impl::drop_run() {
  run.reset();
  cell.emplace(game_, client_impl_.protocol(), client_impl_.server_schema(), *types_.controls, client.user());
}

void Predictor::Impl::start() {
  client_side::InputClock clock =
      run ? std::move(run->clock) : client_side::InputClock{client, client_impl_.now()};
  clock.restart(client, client_impl_.now(), idle_input_);
  run.emplace(Timeline{*cell, *replica()}, std::move(clock), Smoothing{options_, geometry()});
  cell->follow(*replica());
  // It is too late for these, so the server will guess them.
  while (run->timeline.tick() < run->clock.tick())
    run->timeline.advance(client_side::encoded_controls(idle_input_, 0),
                          [](const ValueType&, const MessageRef&) {});
}

void Predictor::Impl::reconcile() {
  constexpr double spare_ticks = 6;
  auto& [timeline, clock, smoothing] = *run;
  const auto silence = static_cast<std::uint64_t>(
      std::min<double>(client_side::round_trip_ticks(client) + spare_ticks, input_window));
  Smoothing::Places before = smoothing.places(timeline, clock.phase());
  Timeline::Comparison comparison = timeline.compare(*replica(), silence);
  if (options_.checks_rollback) comparison.from = comparison.from.value_or(client.tick());
  if (comparison.from) {
    ++statistics.rollbacks;
    statistics.ticks_replayed += timeline.tick() - *comparison.from;
    effects_.roll_back(*comparison.from, &value_type<Effect<Hit>>);
    timeline.replay(*comparison.from, [&](const ValueType& type, const MessageRef& message) {
      note_message(type, message, true);
    });
    for (const auto& [predicted, real] : comparison.renamed) {
      if (before.contains(predicted)) before[real] = before.at(predicted);
    }
    smoothing.hold(before, timeline, clock.phase());
  }
  timeline.forget_before(client.tick() - std::min(client.tick(), silence + 1));
  if (!comparison.correction) return;
  ++statistics.corrections;
  if (correction_callback)
    client_impl_.errors.guard([&] { std::function{correction_callback}(*comparison.correction); });
}

void Predictor::Impl::make_tick(FunctionRef<Bytes(float)> sample) {
  const float lag = run->clock.next_lag(client);
  // It stays idle if the game's callback throws.
  Bytes controls = client_side::encoded_controls(idle_input_, lag);
  client_impl_.errors.guard([&] { controls = sample(lag); });
  if (options_.checks_rollback) run->timeline.check_next(controls);
  run->timeline.advance(controls, [&](const ValueType& type, const MessageRef& message) {
    note_message(type, message, false);
  });
  run->clock.add(std::move(controls));
  ++statistics.ticks;
}

void Predictor::Impl::predict(FunctionRef<Bytes(float)> sample) {
  const std::optional<InputTiming> reported = timing();
  if (reported) cell->set_seed(reported->seed);
  if (run) run->clock.advance(client_impl_.now(), client, reported);
  if (run && run->clock.is_far_behind()) run.reset();
  if (!run && !reported) return;
  if (!run) start();
  run->smoothing.fade(in_seconds(client_impl_.now() - std::exchange(updated_, client_impl_.now())));
  cell->follow(*replica());

  // After a long frame the server's state can be ahead, and must wait.
  const bool is_ahead = run->timeline.tick() >= client.tick();
  if (is_ahead) reconcile();
  if (const auto packet = run->clock.make_due_ticks(client, reported, [&] { make_tick(sample); }))
    client_impl_.send(client_impl_.own_type(*types_.packet), *packet);
  statistics.tick_hz = run->clock.tick_hz();
  if (run->timeline.tick() < client.tick()) {
    start();
  } else if (!is_ahead) {
    reconcile();
  }
}

void Predictor::Impl::update(FunctionRef<Bytes(float)> sample) {
  client_impl_.receive();
  follow_connection();
  if (client.state() == Client::State::connected) {
    client_impl_.errors.guard([&] {
      try {
        predict(sample);
      } catch (...) {
        // A system that throws leaves the cell in the middle of a tick.
        drop_run();
        throw;
      }
    });
  }
  client_impl_.flush();
  effects_.forget_old(client.tick());
  for (const auto& effect : std::exchange(due_effects_, {})) {
    client_impl_.errors.guard([&] {
      std::function{effect_callbacks_.at(std::get<0>(effect))}(std::get<1>(effect), std::get<2>(effect));
    });
  }
  client_impl_.errors.rethrow();
}

}  // namespace shardless::shooter
