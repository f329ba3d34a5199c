#include "cluster/node.hpp"

#include "cluster/broker_wire.hpp"
#include "cluster/coordinator.hpp"
#include "cluster/follower.hpp"
#include "cluster/patience.hpp"

#include <fmt/core.h>

namespace shardless::cluster {
namespace {

class Node {
 public:
  Node(const Game& game, const NodeOptions& options, net::Broker& broker, Clock& clock, const Lead& lead)
      : game_(game),
        options_(options),
        broker_(broker),
        lead_(lead),
        membership_(broker, clock, options, game.definition().layers.size()),
        patience_(options, membership_),
        shared_(broker, clock, options.world, options.id,
                [this](const storage::Outage& why) { endure(why); }),
        parts_{options, clock, membership_, shared_},
        after_epoch_(options.after_epoch) {}

  std::optional<Outcome> run() {
    attempt([&] { shared_.create(); });
    while (!outcome_ && (leads_ || !options_.leaving())) {
      attempt([&] {
        const auto seating = membership_.take_seat();
        seating ? work_in(*seating) : consult_log();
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
    Rupture rupture{};
  };

  void endure(const storage::Outage& why) {
    // It holds nothing of the world yet, so nothing is lost by going.
    if (!has_joined_ && options_.leaving()) throw Interrupted{};
    patience_.wait(why);
  }

  void attempt(FunctionRef<void()> action) {
    try {
      action();
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the log says what comes next
    } catch (const storage::Fenced&) {
      step_down(false);
    }
    patience_.check();
  }

  void consult_log() {
    const storage::SharedWorld::Reading reading = shared_.read_term();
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
    if (past_.epoch == last.epoch) return past_.rupture.silent;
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
    Suspicion& suspicion = next.suspicion = last.suspicion;
    suspicion.retrying = suspicion.retrying && silent != 0;
    suspicion.setbacks += silent != 0 ? 1 : 0;
    const bool is_next_tick = unwitnessed && suspicion.careful && suspicion.tick == 0;
    if (!suspicion.retrying && (is_next_tick || (witnessed && parts_.tick != 0))) {
      suspicion.tick = is_next_tick ? Suspicion::first_new_tick : parts_.tick;
      suspicion.victim = silent;
    }
    suspicion.careful = suspicion.careful || unwitnessed;
    if (suspicion.setbacks >= Suspicion::max_setbacks) {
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
  void judge(Term& term, MemberId silent, const Seating& seating) {
    Suspicion& suspicion = term.suspicion;
    const auto is_back = [&](MemberId member) { return std::ranges::count(seating.members, member) != 0; };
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
    const std::optional<Seating> seating = term.outcome ? std::nullopt : membership_.call_roll(term);
    if (seating) judge(term, silent, *seating);
    if (seating && !term.outcome) {
      options_.log(fmt::format("coordinating epoch {} with {} worker{}", term.epoch, seating->members.size(),
                               seating->members.size() == 1 ? "" : "s"));
      take_part(*seating, [&](WireLink& link) {
        Coordinator helm{parts_, term, link, *seating};
        try {
          term.outcome = lead_(helm);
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

  void work_in(const Seating& seating) {
    has_joined_ = true;
    step_down(false);
    // The seat may come before the first look at the log.
    if (!after_epoch_) after_epoch_ = seating.epoch - 1;
    take_part(seating, [&](WireLink& link) {
      options_.log(fmt::format("worker {} of {} in epoch {}", link.self(), link.workers(), seating.epoch));
      const auto storage = options_.in_file ? nullptr : shared_.storage();
      const Seat seat{&parts_.clock, &link, seating.pinned,
                      [this](std::uint64_t tick) { parts_.tick = tick; }};
      try {
        follow(game_, link, seat, options_.run, storage.get(), parts_.companion);
      } catch (...) {
        // If the game has failed, the coordinator knows too, and is about to end the run for all.
        if (!membership_.await_rupture(options_.lease)) throw;
      }
    });
  }

  std::unique_ptr<Companion> make_companion(Link& link, std::uint64_t epoch) {
    if (!options_.companion) return nullptr;
    const auto pause = [this](Duration time) {
      if (membership_.await_rupture(time)) throw Interrupted{};
    };
    return options_.companion({broker_, parts_.clock, link, Subjects{options_.world}, epoch, options_.lease,
                               [this] { return membership_.gateways(); }, pause, options_.log});
  }

  void take_part(const Seating& seating, FunctionRef<void(WireLink&)> work) {
    const auto seat =
        static_cast<WorkerIndex>(std::ranges::find(seating.members, options_.id) - seating.members.begin());
    BrokerWire wire{broker_, parts_.clock, Subjects{options_.world}.wire(seating.epoch), seat,
                    static_cast<WorkerIndex>(seating.members.size())};
    WireLink link{wire};
    const Membership::Watch watch{membership_, seating.epoch, wire};
    const std::unique_ptr<Companion> companion = make_companion(link, seating.epoch);
    parts_.companion = companion.get();
    parts_.tick = 0;
    const auto remember = [&] {
      past_ = {seating.epoch, seat, membership_.rupture().value_or(Rupture{})};
      if (!past_.rupture.reason.empty()) options_.log(past_.rupture.reason);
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
  net::Broker& broker_;
  const Lead& lead_;
  Membership membership_;
  Patience patience_;
  storage::SharedWorld shared_;
  NodeParts parts_;
  std::optional<std::uint64_t> after_epoch_;
  Past past_;
  bool leads_ = false;
  /// Whether it has had a seat, or tried to claim the world.
  std::atomic<bool> has_joined_ = false;
  std::optional<Outcome> outcome_;
};

}  // namespace

std::optional<Outcome> run_node(const Game& game, const NodeOptions& options, net::Broker& broker,
                                Clock& clock, const Lead& lead) {
  return Node{game, options, broker, clock, lead}.run();
}

}  // namespace shardless::cluster
