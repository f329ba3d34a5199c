#include "cluster/node.hpp"

#include "cluster/coordinator/coordinator.hpp"
#include "cluster/follower.hpp"
#include "cluster/membership/retry_policy.hpp"
#include "cluster/wire/broker_wire.hpp"

#include <fmt/core.h>

namespace shardless::cluster {
namespace {

class Node {
 public:
  Node(const Game& game, const NodeOptions& options, nats::Broker& broker, Clock& clock,
       const DriverLoop& lead)
      : game_(game),
        options_(options),
        broker_(broker),
        lead_(lead),
        membership_(broker, clock, options, game.definition().layers.size()),
        patience_(options, membership_),
        shared_(broker, clock, options.world, options.id,
                [this](const persistence::Outage& why) { endure(why); }),
        parts_{options, clock, membership_, shared_},
        after_epoch_(options.after_epoch) {}

  std::optional<Outcome> run() {
    attempt([&] { shared_.create(); });
    while (!outcome_ && (leads_ || !options_.leaving())) {
      attempt([&] {
        const auto assignment = membership_.take_seat();
        assignment ? work_in(*assignment) : consult_log();
      });
    }
    membership_.say_goodbye();
    return outcome_;
  }

 private:
  /// The last epoch that this process had a seat in, and how that ended.
  struct Past {
    std::uint64_t epoch = 0;
    WorkerIndex seat = 0;
    EpochEnd epoch_end{};
  };

  void endure(const persistence::Outage& why) {
    // It holds nothing of the world yet, so nothing is lost by going.
    if (!has_joined_ && options_.leaving()) throw Interrupted{};
    patience_.wait(why);
  }

  void attempt(FunctionRef<void()> action) {
    try {
      action();
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the log says what comes next
    } catch (const persistence::Fenced&) {
      step_down(false);
    }
    patience_.check();
  }

  void consult_log() {
    const persistence::JetStreamWorld::Reading reading = shared_.read_term();
    const Term term = read_term(reading.term);
    if (!after_epoch_) after_epoch_ = term.open ? term.epoch - 1 : term.epoch;
    if (term.outcome && term.epoch > *after_epoch_) {
      outcome_ = term.outcome;
      return;
    }
    if (term.coordinator != options_.id) step_down(false);
    membership_.learn(term.epoch);
    const auto mismatch = options_.fingerprint.mismatch(term.fingerprint);
    // By its own shorter lease, it would take a living coordinator for dead, and depose it.
    if (mismatch && term.coordinator != 0 && term.open && term.lease_seconds > in_seconds(options_.lease))
      membership_.await_coordinator(from_seconds(term.lease_seconds));
    if (mismatch && membership_.hears_coordinator(term.epoch))
      throw InputError("the cluster refuses this worker: " + *mismatch);
    if (!is_vacant(term) || options_.layer != 0) return membership_.await_news();
    if (membership_.await_epoch_after(term.epoch, deference(term, mismatch.has_value())))
      return membership_.await_news();
    if (!is_vacant(term) || (!leads_ && options_.leaving())) return;
    Term next = successor_of(term);
    has_joined_ = true;
    bool has_claimed = false;
    parts_.room.write([&] { has_claimed = shared_.claim(reading, encode(next)); });
    if (!has_claimed) return;
    leads_ = true;
    coordinate(next, silent_in(term));
  }

  bool is_vacant(const Term& term) const {
    return term.coordinator == 0 || term.coordinator == options_.id ||
           membership_.coordinator_has_lapsed(term.epoch);
  }

  /// How long others get to claim first. Those that were there know most, and take turns so that few collide.
  Duration deference(const Term& term, bool is_stranger) const {
    if (!term.open || term.coordinator == options_.id) return {};
    if (past_.epoch == term.epoch)
      return options_.beat() / 2 * (std::clamp<WorkerIndex>(past_.seat, 1, 9) - 1);
    // After a hand-over there is nothing to know, and none of them may be left.
    if (term.coordinator == 0 && !is_stranger) return options_.beat();
    return is_stranger ? options_.lease : options_.lease / 2;
  }

  /// The process whose silence has ended that term, or 0.
  MemberId silent_in(const Term& last) const {
    if (past_.epoch == last.epoch) return past_.epoch_end.silent;
    return last.coordinator != options_.id ? last.coordinator : 0;
  }

  Term successor_of(const Term& last) const {
    const bool ended_cleanly = last.outcome && last.outcome->kind == Outcome::Kind::success;
    Term next{.open = true,
              .epoch = std::max(last.epoch, membership_.latest_epoch()) + 1,
              .coordinator = options_.id,
              .fingerprint = options_.fingerprint,
              .started = last.started && !ended_cleanly,
              .lease_seconds = in_seconds(options_.lease)};
    if (!last.open) return next;
    const MemberId silent = silent_in(last);
    const bool witnessed = silent != 0 && past_.epoch == last.epoch;
    const bool unwitnessed = silent != 0 && !witnessed;
    SuspectTick& suspicion = next.suspicion = last.suspicion;
    suspicion.retrying = suspicion.retrying && silent != 0;
    suspicion.setbacks += silent != 0 ? 1 : 0;
    const bool is_next_tick = unwitnessed && suspicion.careful && suspicion.tick == 0;
    if (!suspicion.retrying && (is_next_tick || (witnessed && parts_.tick != 0))) {
      suspicion.tick = is_next_tick ? SuspectTick::first_new_tick : parts_.tick;
      suspicion.victim = silent;
    }
    suspicion.careful = suspicion.careful || unwitnessed;
    if (suspicion.setbacks >= SuspectTick::max_setbacks) {
      next.outcome =
          Outcome{Outcome::Kind::failure,
                  fmt::format("the world lost a worker {} times in a row before it had run a new tick, "
                              "so the world stops; it is kept as it was",
                              suspicion.setbacks)};
    }
    next.open = !next.outcome;
    return next;
  }

  /// Ends the run if the suspected tick has killed twice. One that has a seat again was only paused or cut
  /// off.
  void judge(Term& term, MemberId silent, const Assignment& assignment) {
    SuspectTick& suspicion = term.suspicion;
    const auto is_back = [&](MemberId member) { return std::ranges::count(assignment.members, member) != 0; };
    const bool was_retrying = std::exchange(suspicion.retrying, false);
    if (was_retrying && !is_back(suspicion.victim) && !is_back(silent)) {
      term.outcome = Outcome{Outcome::Kind::failure,
                             fmt::format("a worker died in tick {0}, and again when that tick was replayed, "
                                         "so the world stops; it is kept up to a tick before {0}",
                                         suspicion.tick)};
      return;
    }
    if (was_retrying && is_back(suspicion.victim)) suspicion.victim = silent;
    if (is_back(suspicion.victim)) suspicion.tick = 0;
    if (was_retrying) shared_.amend(encode(term));
  }

  void coordinate(Term& term, MemberId silent) {
    const std::optional<Assignment> assignment = term.outcome ? std::nullopt : membership_.call_roll(term);
    if (assignment) judge(term, silent, *assignment);
    if (assignment && !term.outcome) {
      options_.log(fmt::format("coordinating epoch {} with {} worker{}", term.epoch,
                               assignment->members.size(), assignment->members.size() == 1 ? "" : "s"));
      take_part(*assignment, [&](WireLink& link) {
        Coordinator driver{parts_, term, link, *assignment};
        try {
          term.outcome = lead_(driver);
        } catch (...) {
          term.outcome = Outcome::from_exception();
        }
      });
      if (!term.outcome && !options_.leaving()) return;
    }
    term.open = !term.outcome && membership_.has_successor();
    term.coordinator = 0;
    shared_.amend(encode(term));
    outcome_ = term.outcome;
    step_down(true);
  }

  void work_in(const Assignment& assignment) {
    has_joined_ = true;
    step_down(false);
    // The seat may come before the first look at the log.
    if (!after_epoch_) after_epoch_ = assignment.epoch - 1;
    take_part(assignment, [&](WireLink& link) {
      options_.log(fmt::format("worker {} of {} in epoch {}", link.self(), link.workers(), assignment.epoch));
      const auto storage = options_.in_file ? nullptr : shared_.storage();
      const Placement seat{&parts_.clock, &link, assignment.pinned,
                           [this](std::uint64_t tick) { parts_.tick = tick; }};
      try {
        follow(game_, link, seat, options_.run, storage.get(), parts_.gateway_link);
      } catch (...) {
        // If the game has failed, the coordinator knows too, and is about to end the run for all.
        if (!membership_.await_epoch_end(options_.lease)) throw;
      }
    });
  }

  std::unique_ptr<RemoteGatewayLink> make_gateway_link(ClusterLink& link, std::uint64_t epoch) {
    if (!options_.gateway_link) return nullptr;
    const auto pause = [this](Duration time) {
      if (membership_.await_epoch_end(time)) throw Interrupted{};
    };
    return options_.gateway_link({broker_, parts_.clock, link, Subjects{options_.world}, epoch,
                                  options_.lease, [this] { return membership_.gateways(); }, pause,
                                  options_.log});
  }

  void take_part(const Assignment& assignment, FunctionRef<void(WireLink&)> work) {
    const auto seat = static_cast<WorkerIndex>(std::ranges::find(assignment.members, options_.id) -
                                               assignment.members.begin());
    BrokerWire wire{broker_, parts_.clock, Subjects{options_.world}.wire(assignment.epoch), seat,
                    static_cast<WorkerIndex>(assignment.members.size())};
    WireLink link{wire};
    const Membership::Watch watch{membership_, assignment.epoch, wire};
    const std::unique_ptr<RemoteGatewayLink> gateway_link = make_gateway_link(link, assignment.epoch);
    parts_.gateway_link = gateway_link.get();
    parts_.tick = 0;
    const auto remember = [&] {
      past_ = {assignment.epoch, seat, membership_.epoch_end().value_or(EpochEnd{})};
      if (!past_.epoch_end.reason.empty()) options_.log(past_.epoch_end.reason);
    };
    try {
      work(link);
    } catch (...) {
      remember();
      throw;
    }
    remember();
  }

  void step_down(bool announces) {
    if (std::exchange(leads_, false)) membership_.step_down(announces);
  }

  const Game& game_;
  const NodeOptions& options_;
  nats::Broker& broker_;
  const DriverLoop& lead_;
  Membership membership_;
  RetryPolicy patience_;
  persistence::JetStreamWorld shared_;
  NodeContext parts_;
  std::optional<std::uint64_t> after_epoch_;
  Past past_;
  bool leads_ = false;
  /// Whether it has had a seat, or tried to claim the world.
  std::atomic<bool> has_joined_ = false;
  std::optional<Outcome> outcome_;
};

}  // namespace

std::optional<Outcome> run_node(const Game& game, const NodeOptions& options, nats::Broker& broker,
                                Clock& clock, const DriverLoop& lead) {
  return Node{game, options, broker, clock, lead}.run();
}

}  // namespace shardless::cluster
