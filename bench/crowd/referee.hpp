#pragma once

#include "true_view.hpp"

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <mutex>

namespace crowd {

struct Verdict {
  std::uint64_t checked = 0;
  std::uint64_t mismatches = 0;
  /// An update is one entity in one tick, in however many records it came.
  double updates_per_record = 0;
  /// What the scene's rules ask for, for the average client in the last tick.
  double updates_due_per_second = 0;
  /// The share of a rule's entities that were no older than its period, for the worst rule.
  double on_time = 1;
};

/// Holds what clients decode against what the server had in that tick. The server's thread may `record` while
/// the clients' thread calls the rest.
class Referee {
 public:
  Referee(const Scene& scene, std::size_t players)
      : scene_(scene), players_(players), side_(scene.side_for(players)) {}

  /// After each tick, before it is sent.
  void record(const World& world);
  /// Checks each state that the client gets from now on. It must stay in its place until `finish`.
  void watch(Client& client);
  /// Counts the updates for each record from now on.
  void start_counting();
  /// Checks the clients' whole views, and completes the verdict.
  void finish();

  const Verdict& verdict() const { return verdict_; }

 private:
  struct Watched {
    const Client* client;
    /// By player, the tick of its last update.
    std::vector<std::uint64_t> ticks;
    std::uint64_t earlier_records = 0;
  };
  struct Punctuality {
    double due = 0;
    double on_time = 0;
  };
  struct MatchRange {
    Match least = Match::yes;
    Match most = Match::no;
  };

  /// Empty if the tick is forgotten, or has not come.
  std::span<const Pose> poses_at(std::uint64_t tick) const;
  void count(bool is_right);
  void check_state(Watched& watched, const RemoteEntity& entity);
  template <class Component>
  bool has_true_value(const RemoteEntity& entity, std::size_t player) const;
  /// By player, over the ticks that can still show in what the client has by this rule.
  std::vector<MatchRange> recent_matches(const Rule& rule, std::size_t viewer, std::uint64_t now) const;
  void check_view(const Client& client, std::span<Punctuality> by_rule);
  double updates_due(const Client& client) const;

  Scene scene_;
  std::size_t players_;
  double side_;
  std::mutex mutex_;
  absl::flat_hash_map<EntityId, std::size_t, std::hash<EntityId>> indices_;
  std::deque<std::vector<Pose>> ticks_;
  std::uint64_t last_tick_ = 0;
  std::deque<Watched> watched_;
  std::uint64_t updates_ = 0;
  Verdict verdict_;
};

}  // namespace crowd
