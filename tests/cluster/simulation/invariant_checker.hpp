#pragma once

#include "cluster/membership/control_messages.hpp"
#include "cluster/simulation/game.hpp"
#include "persistence/jetstream/jetstream_world.hpp"
#include "support/simulated/nats.hpp"

namespace shardless::simulation {

/// Sees all that the processes of a simulated cluster run and store, and takes no simulated time.
class InvariantChecker {
 public:
  InvariantChecker(SimulatedClock& clock, SimulatedNats& nats, const std::string& world);

  /// Only the first is kept, since the rest follow from it.
  void report_violation(const std::string& problem);
  const std::optional<std::string>& problem() const { return problem_; }

  void saw_visit(std::uint64_t epoch, const Visit& visit, bool is_pinned);
  /// Before the tick runs.
  void saw_inputs(std::uint64_t epoch, std::uint64_t tick, std::vector<WorldInput> inputs);
  /// After it has run. `entities` is how many it began with.
  void check_owners(std::uint64_t epoch, std::uint64_t tick, std::size_t entities,
                    std::string_view noun = "tick");
  /// After the world has been opened at that tick.
  void check_replay(std::uint64_t epoch, std::uint64_t opened_at);
  /// A coordinator holds that no crash can take back this tick, which it ran itself.
  void check_durable(std::uint64_t epoch, std::uint64_t tick);
  void saw_hash(std::uint64_t tick, const std::string& hash, const std::string& source);

  /// Runs the journal's inputs in one process, and compares every hash and every tick's entities with that.
  void compare_with_unbroken_run(std::uint64_t seed, int walkers);

  const cluster::Term& term() const { return term_; }
  /// Those that ended a run in failure.
  const std::vector<cluster::Term>& failures() const { return failures_; }
  Instant claimed_at(std::uint64_t epoch) const { return claims_.at(epoch); }
  std::uint64_t journal_end() const { return journal_.size(); }
  std::size_t journalled_inputs() const;
  std::uint64_t replayed_ticks() const { return replayed_ticks_; }

 private:
  struct Tick {
    std::vector<WorldInput> inputs{};
    /// By layer.
    std::array<std::vector<EntityId>, 2> visited{};
    /// Of the layer's entities.
    std::size_t visited_by_pinned = 0;
  };

  void audit(std::string_view subject, const nats::Broker::Stored& message);
  void audit_term(std::uint64_t writer);
  void audit_journal();

  const Clock* clock_;
  std::unique_ptr<nats::Broker> broker_;
  persistence::JetStreamWorld jetstream_;
  std::unique_ptr<persistence::Storage> storage_;
  std::optional<std::string> problem_;

  cluster::Term term_;
  std::vector<cluster::Term> failures_;
  std::uint64_t claimant_ = 0;
  std::uint64_t replayed_ticks_ = 0;
  std::map<std::uint64_t, Instant> claims_;
  /// By epoch and tick.
  std::map<std::pair<std::uint64_t, std::uint64_t>, Tick> ticks_;
  /// From tick 1 on, the epoch that journalled each. It is never pruned.
  std::vector<std::uint64_t> journal_;
  /// By tick and hash: where it was seen.
  std::map<std::uint64_t, std::map<std::string, std::string>> hashes_;
};

}  // namespace shardless::simulation
