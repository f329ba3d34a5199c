#pragma once

#include "client/prediction/client_cell.hpp"

#include <shardless/shooter/prediction.hpp>

#include <deque>

namespace shardless::shooter {

/// What a client has predicted for each tick that the server may yet contradict.
class Timeline {
 public:
  /// What comparing with the server has found.
  struct Comparison {
    /// The earliest tick whose state has changed.
    std::optional<std::uint64_t> from{};
    /// None if entities have only become predicted, or ceased to be.
    std::optional<Correction> correction{};
    /// Predicted spawns that the server has made in another tick, each with the server's id.
    std::vector<std::pair<EntityId, EntityId>> renamed{};
  };

  /// It starts from the replica's latest tick.
  Timeline(ClientCell& cell, const client_side::Replica& replica);

  std::uint64_t tick() const { return history_.back().tick; }
  const EntityStates& latest() const { return history_.back().state; }
  const EntityStates& previous() const {
    return history_[history_.size() - std::min<std::size_t>(history_.size(), 2)].state;
  }

  void advance(Bytes controls, ClientCell::OnMessage on_message);
  /// Runs the next tick twice and takes both back. Throws `UsageError` if they differ.
  void check_next(const Bytes& controls);

  /// Takes in the states that have come, of which none may be later than `tick`. An entity that is not heard
  /// of for `silence` ticks is at rest.
  Comparison compare(const client_side::Replica& replica, std::uint64_t silence);
  /// Runs all ticks after that one again.
  void replay(std::uint64_t from, ClientCell::OnMessage on_message);
  void forget_before(std::uint64_t tick);

 private:
  struct TickState {
    std::uint64_t tick = 0;
    Bytes controls{};
    /// At its end.
    EntityStates state{};
    /// What the server has said of its end, which outlasts a rollback to an earlier tick.
    std::map<EntityId, std::optional<EntityState>> server_states{};
  };

  /// The oldest that it has, for a tick before that.
  TickState& state_at(std::uint64_t tick) {
    return history_[std::max(tick, history_.front().tick) - history_.front().tick];
  }
  /// Returns whether that has changed that tick's state.
  static bool apply(TickState& at_tick, EntityId id, const std::optional<EntityState>& server_state);
  void learn(TickState& at_tick, EntityId id, std::optional<EntityState> server_state, bool is_correction,
             Comparison& comparison) const;
  void compare_absent(const client_side::Replica& replica, std::vector<EntityId> newcomers,
                      Comparison& comparison);

  ClientCell* cell_;
  std::deque<TickState> history_;
  /// The entities that the server has sent, each with the last tick that was compared.
  std::map<EntityId, std::uint64_t> compared_;
};

}  // namespace shardless::shooter
