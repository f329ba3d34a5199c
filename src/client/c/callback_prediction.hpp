#pragma once

#include "client/c/dynamic_value.hpp"
#include "client/client_impl.hpp"
#include "client/input_clock.hpp"

#include <shardless/c/client.h>

namespace shardless::c {

/// Sends timed inputs over one connection, and has the caller's own functions predict with them.
class CallbackPrediction {
 public:
  /// Throws `UsageError` if the server is no shooter.
  CallbackPrediction(Client& client, const shardless_prediction& callbacks);

  void update();
  std::uint64_t tick() const { return clock_ ? clock_->tick() : 0; }
  double phase() const { return clock_ ? clock_->phase() : 0; }

 private:
  std::optional<shooter::InputTiming> timing() const;
  void start();
  void make_tick();
  void reconcile();

  Client* client_;
  ClientAccess::Impl* client_impl_;
  shardless_prediction callbacks_;
  DynamicValue::Kind input_;
  std::size_t timing_index_ = 0;
  std::optional<client_side::InputClock> clock_;
  /// Of the ticks that the server may yet contradict, up to the clock's.
  std::deque<shardless_value> inputs_;
  /// The avatar that the caller's state is of, and the last tick that it was compared at.
  EntityId avatar_;
  EntityId space_;
  std::uint64_t compared_ = 0;
};

}  // namespace shardless::c
