#pragma once

#include <shardless/client/client.hpp>
#include <shardless/replicate/timed_inputs.hpp>
#include <shardless/shooter/effects.hpp>
#include <shardless/shooter/hitscan.hpp>

namespace shardless::shooter {

struct PredictionOptions {
  /// In this time, what is left to show of a correction shrinks to a third.
  double smoothing_seconds = 0.1;
  /// A longer correction or step is shown at once.
  double max_smoothed_distance = 4;
  /// With a longer round trip, a `Hit` is shown only when the server's arrives.
  double max_ping_for_hits_ms = 220;
  /// Rolls back in every tick, and throws `UsageError` with the field that comes out otherwise the second
  /// time.
  bool checks_rollback = false;
};

/// The server has had something else than the client had predicted.
struct Correction {
  std::uint64_t tick = 0;
  EntityId entity{};
  /// Such as `Position.x is 3.5, not 3.25`.
  std::string difference{};
};

struct PredictionStatistics {
  /// Inputs that it has made.
  std::uint64_t ticks = 0;
  /// One rollback counts once, however many entities were wrong.
  std::uint64_t corrections = 0;
  /// These include those for an entity that is new to it.
  std::uint64_t rollbacks = 0;
  std::uint64_t ticks_replayed = 0;
  /// Ticks in a second, at present.
  double tick_hz = 0;
};

/// All of a `Prediction` that does not depend on the type of its input.
class Predictor {
 public:
  Predictor(Predictor&& other) noexcept;
  Predictor& operator=(Predictor&& other) noexcept;
  ~Predictor();

  /// The latest that it has predicted. 0 until the user has an avatar with `Controls`.
  std::uint64_t tick() const;
  PredictionStatistics statistics() const;

  /// All that there is to draw, in order of id and each once: what it predicts, what client-only systems have
  /// spawned, and the client's other entities.
  std::vector<EntityId> entities() const;
  bool predicts(EntityId id) const;

  /// As of `tick` if it is predicted. Else it is the latest for a predicted entity, and
  /// `RemoteEntity::smooth` for others.
  template <class Component>
  std::optional<Component> get(EntityId id) const {
    const std::optional<Bytes> bytes = bytes_of(id, detail::value_type<Component>);
    return bytes ? std::optional{decode<Component>(*bytes)} : std::nullopt;
  }
  /// Where to draw any entity. A predicted one glides between ticks, and from a wrong place to the right one.
  std::optional<Position> shown_at(EntityId id) const;

  /// What the shot would hit first, among the entities as they are drawn.
  std::optional<Hit> trace(EntityId shooter, const Shot& shot) const;
  bool predicts_hits() const;

  /// For what `show` sends, and for the `Hit` of the avatar's shots. Each comes once: when it is predicted,
  /// or else when it arrives.
  template <class Value>
  void on(std::function<void(const Effect<Value>& effect, bool is_predicted)> handle) {
    on_effect(detail::value_type<Effect<Value>>,
              [handle = std::move(handle)](Client::ByteView bytes, bool is_predicted) {
                handle(decode<Effect<Value>>(bytes), is_predicted);
              });
  }
  void on_correction(std::function<void(const Correction& correction)> handle);

 protected:
  struct Types {
    const detail::ValueType* controls;
    const detail::ValueType* packet;
  };

  Predictor(Client& client, const Game& game, const PredictionOptions& options, const Types& types);
  /// `sample` is given the lag, and returns encoded `Controls`.
  void update_encoded(detail::FunctionRef<Bytes(float lag)> sample);

 private:
  class Impl;

  std::optional<Bytes> bytes_of(EntityId id, const detail::ValueType& type) const;
  void on_effect(const detail::ValueType& type, std::function<void(Client::ByteView, bool)> handle);

  std::unique_ptr<Impl> impl_;
};

/// Sends a client's inputs in time for their ticks, and runs the game's shared systems ahead of the server.
template <class Input>
class Prediction : public Predictor {
 public:
  /// The client must outlive it, and not move. Only the game's shared and client-only systems are used.
  /// Throws `UsageError` for one that a client cannot run.
  Prediction(Client& client, const Game& game, const PredictionOptions& options = {})
      : Predictor(client, game, options,
                  {&detail::value_type<Controls<Input>>, &detail::value_type<TimedInputs<Input>>}) {}

  /// Call it once a frame, in place of `Client::update`. It calls `sample()` for the `Input` of each tick
  /// that is due, which may be none or several; that tick is then `tick() + 1`.
  template <class Sample>
  void update(Sample&& sample) {
    update_encoded([&](float lag) { return encode(Controls<Input>{sample(), lag}); });
  }
};

}  // namespace shardless::shooter
