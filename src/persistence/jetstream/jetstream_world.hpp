#pragma once

#include "base/system/clock.hpp"
#include "nats/broker.hpp"
#include "persistence/storage/storage.hpp"

namespace shardless::persistence {

/// Another process has claimed the world since this one did, so this one may write no more.
class Fenced : public Error {
 public:
  using Error::Error;
};

/// The latest failure of one call.
struct Outage : nats::Unavailable {
  Outage(const nats::Unavailable& why, Duration since_first) : Unavailable(why), lasted(since_first) {}

  /// Since the call was first tried.
  Duration lasted;
};

/// One process's access to a world in JetStream. The world is a log and a stream of snapshot blocks. Only the
/// process with the latest claim can add to the log, and each claim leaves a *term* there, whose bytes only
/// the cluster interprets. Any process can add blocks. Threads may call it at the same time.
class JetStreamWorld {
 public:
  /// Is called each time that NATS was unavailable, before the next try. It throws to give up.
  using OnOutage = std::function<void(const Outage& why)>;

  struct LatestTerm {
    /// Where the log ended.
    std::uint64_t position = 0;
    /// The latest, if there is any.
    std::optional<Bytes> term{};
  };

  /// It asks nothing of NATS yet. `writer` tells this process from all others.
  JetStreamWorld(nats::Broker& broker, Clock& clock, std::string world, std::uint64_t writer,
                 OnOutage on_outage);
  JetStreamWorld(const JetStreamWorld&) = delete;
  JetStreamWorld& operator=(const JetStreamWorld&) = delete;
  ~JetStreamWorld();

  /// Makes the streams if there are none.
  void create();
  LatestTerm read_term();
  /// Returns false, and changes nothing, if the log has grown since `seen`.
  bool claim(const LatestTerm& seen, const Bytes& term);
  /// Replaces the term of this process's claim. Throws `Fenced`.
  void update_term(const Bytes& term);

  /// For a store that is too full for a claim or a `prune` to be written. It deletes garbage, and what that
  /// `prune` would drop, which counts as damaged until the `prune` follows. It needs no claim.
  void reclaim_space(std::span<const SnapshotId> snapshots, std::uint64_t journal_up_to);

  /// It must not outlive this. Reading and `put_block` need no claim; other writes throw `Fenced` without the
  /// latest. Snapshot ids are never given out twice, so a late writer's blocks harm nobody.
  std::unique_ptr<Storage> storage();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shardless::persistence
