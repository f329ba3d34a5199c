#pragma once

#include "client/client_impl.hpp"
#include "client/input_clock.hpp"
#include "client/prediction/effect_log.hpp"
#include "client/prediction/smoothing.hpp"

namespace shardless::shooter {

/// Drives a client's clock, timeline and effects, over one connection after another.
class Predictor::Impl {
 public:
  using OnEffect = std::function<void(Client::ByteView effect, bool is_predicted)>;

  /// All that starts anew when the client has lost track of the server's time.
  struct Run {
    Timeline timeline;
    client_side::InputClock clock;
    Smoothing smoothing;
  };

  Impl(Client& its_client, const Game& game, const PredictionOptions& options, const Types& types);
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl();

  void update(FunctionRef<Bytes(float)> sample);
  void on_effect(const ValueType& type, OnEffect handle);
  std::optional<Hit> trace(EntityId shooter, const Shot& shot) const;
  bool predicts_hits() const { return client.statistics().round_trip_ms <= options_.max_ping_for_hits_ms; }
  /// Null before the first connection.
  const client_side::Replica* replica() const {
    return client_impl_.replica ? &*client_impl_.replica : nullptr;
  }

  Client& client;
  std::optional<ClientCell> cell;
  std::optional<Run> run;
  PredictionStatistics statistics;
  std::function<void(const Correction&)> correction_callback;

 private:
  std::optional<InputTiming> timing() const;
  Geometry geometry() const { return {game_.definition().world.dimensions, replica()->wrap()}; }
  void follow_connection();
  void drop_run();
  void start();
  void predict(FunctionRef<Bytes(float)> sample);
  void reconcile();
  void make_tick(FunctionRef<Bytes(float)> sample);
  void note_message(const ValueType& type, const MessageRef& message, bool is_replay);
  void note_effect(const ValueType& type, Bytes effect, bool is_predicted);

  ClientAccess::Impl& client_impl_;
  Game game_;
  PredictionOptions options_;
  Types types_;
  Bytes idle_input_;
  std::uint64_t connections_ = 0;
  Instant updated_;
  EffectLog effects_;
  std::map<const ValueType*, OnEffect> effect_callbacks_;
  /// They wait for the end of the update, so that their callbacks find the present state.
  std::vector<std::tuple<const ValueType*, Bytes, bool>> due_effects_;
};

}  // namespace shardless::shooter
