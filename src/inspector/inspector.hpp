#pragma once

#include "inspector/api/responses.hpp"
#include "inspector/history_reader.hpp"
#include "inspector/inspector_state.hpp"

#include <shardless/storage/live_world.hpp>

namespace shardless::inspector {

/// What an inspector looks at.
struct InspectedWorld {
  std::string name;
  const Game& game;
  /// One of the two.
  LiveWorld* live = nullptr;
  Replay* replay = nullptr;
  /// Where the world is kept, if it is, and how to replay that.
  std::string location{};
  ReplayOptions replaying{};
  /// Their labels, by id.
  std::function<std::map<std::uint64_t, std::string>()> gateways{};
};

/// Serves the queued requests about one world, on the thread that steps it.
class Inspector {
 public:
  static constexpr std::size_t max_listed_edits = 1000;

  Inspector(InspectedWorld inspected, InspectorState& inspector_state);
  Inspector(const Inspector&) = delete;
  Inspector& operator=(const Inspector&) = delete;
  ~Inspector();

  /// Between ticks. A cluster's `Interrupted` passes through.
  void poll();
  void after_tick(Duration took);
  /// Waits until the edits that it has taken are stored, and answers them.
  void finish_edits();

 private:
  const World& world() const;
  std::uint64_t durable_tick() const;
  /// A replay calls none.
  std::vector<ServiceGauge> services() const;
  void send_heartbeat();
  void take(PendingRequest& pending);
  void submit_to_history_reader(PendingRequest& pending);
  void take_edit(PendingRequest& pending);
  void reply_to_stored_edits();
  const ListedEdit& list_edit(const WorldInput& input);
  std::string edits_response() const;
  std::string read(const ApiRequest& request) const;
  std::string run_command(const ApiRequest& request);
  std::string status(std::optional<std::uint64_t> since) const;
  /// The members that tell one opening of the world from another.
  JsonObject session_members() const;
  void need_saved_world() const;
  LiveWorld& need_live_world() const;

  InspectedWorld inspected_;
  InspectorState* state_;
  /// Random, and new each time that the world is opened.
  EntityId session_;
  std::uint64_t opening_tick_;
  Heartbeat heartbeat_;
  Instant next_heartbeat_;
  RequestQueue::OpenScope open_;
  /// The latest, in order.
  std::deque<ListedEdit> edits_;
  std::uint64_t edits_taken_ = 0;
  /// Each is answered only once it is stored, so that no crash loses an edit that was accepted.
  std::deque<std::pair<PendingRequest, ApiResponse>> pending_edits_;
  /// Made when the past is first asked about.
  std::optional<HistoryReader> history_reader_;
};

}  // namespace shardless::inspector
