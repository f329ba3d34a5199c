#include "cluster/node.hpp"

#include "cluster/coordinator/nats_coordinator.hpp"
#include "cluster/coordinator/suspect_tick.hpp"
#include "cluster/follower.hpp"
#include "cluster/membership/retry_policy.hpp"
#include "cluster/wire/broker_wire.hpp"

#include <fmt/format.h>

namespace shardless::cluster {
namespace {

class Node {
 public:
  Node(const Game& game, const NodeOptions& options, nats::Broker& broker, Clock& clock,
       const CoordinatorLoop& loop)
      : game_(game),
        options_(options),
        broker_(broker),
        loop_(loop),
        membership_(broker, clock, options, game.definition().layers.size()),
        retry_policy_(options, membership_),
        jetstream_(broker, clock, options.world, options.id,
                   [this](const persistence::Outage& why) { on_outage(why); }),
        context_{options, clock, membership_, jetstream_},
        after_epoch_(options.after_epoch) {}

  std::optional<Outcome> run() {
    attempt([&] { jetstream_.create(); });
    while (!outcome_ && (coordinates_ || !options_.leaving())) {
      attempt([&] {
        const auto assignment = membership_.take_assignment();
        assignment ? run_as_follower(*assignment) : act_on_term();
      });
    }
    membership_.announce_exit();
    return outcome_;
  }

 private:
  /// The last epoch that this process worked in, and how that ended.
  struct LastEpoch {
    std::uint64_t epoch = 0;
    WorkerIndex index = 0;
    EpochEnd epoch_end{};
  };

  void on_outage(const persistence::Outage& why) {
    // It holds nothing of the world yet, so nothing is lost by going.
    if (!has_joined_ && options_.leaving()) throw Interrupted{};
    retry_policy_.wait(why);
  }

  void attempt(FunctionRef<void()> action) {
    try {
      action();
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the log says what comes next
    } catch (const persistence::Fenced&) {
      step_down(false);
    }
    retry_policy_.check();
  }

  void act_on_term() {
    const persistence::JetStreamWorld::LatestTerm latest = jetstream_.read_term();
    const Term term = read_term(latest.term);
    if (!after_epoch_) after_epoch_ = term.open ? term.epoch - 1 : term.epoch;
    if (term.outcome && term.epoch > *after_epoch_) {
      outcome_ = term.outcome;
      return;
    }
    if (term.coordinator != options_.id) step_down(false);
    membership_.note_epoch(term.epoch);
    const auto mismatch = options_.fingerprint.mismatch(term.fingerprint);
    // By its own shorter lease, it would take a living coordinator for dead, and depose it.
    if (mismatch && term.coordinator != 0 && term.open && term.lease_seconds > in_seconds(options_.lease))
      membership_.await_coordinator(from_seconds(term.lease_seconds));
    if (mismatch && membership_.hears_coordinator(term.epoch))
      throw InputError("the cluster refuses this worker: " + *mismatch);
    if (!is_vacant(term) || options_.layer != 0) return membership_.await_update();
    if (membership_.await_epoch_after(term.epoch, claim_delay(term, mismatch.has_value())))
      return membership_.await_update();
    if (!is_vacant(term) || (!coordinates_ && options_.leaving())) return;
    Term next = next_term(term);
    has_joined_ = true;
    bool has_claimed = false;
    context_.space_reclaimer.write([&] { has_claimed = jetstream_.claim(latest, encode(next)); });
    if (!has_claimed) return;
    coordinates_ = true;
    run_as_coordinator(next, expired_in(term));
  }

  bool is_vacant(const Term& term) const {
    return term.coordinator == 0 || term.coordinator == options_.id ||
           membership_.coordinator_has_expired(term.epoch);
  }

  /// How long others get to claim first. The last epoch's workers know most, so they go first, staggered so
  /// that few collide.
  Duration claim_delay(const Term& term, bool is_mismatched) const {
    if (!term.open || term.coordinator == options_.id) return {};
    if (last_epoch_.epoch == term.epoch)
      return options_.heartbeat_interval() / 2 * (std::clamp<WorkerIndex>(last_epoch_.index, 1, 9) - 1);
    // After a hand-over there is nothing to know, and none of them may be left.
    if (term.coordinator == 0 && !is_mismatched) return options_.heartbeat_interval();
    return is_mismatched ? options_.lease : options_.lease / 2;
  }

  /// The process whose silence has ended that term, or 0.
  MemberId expired_in(const Term& last) const {
    if (last_epoch_.epoch == last.epoch) return last_epoch_.epoch_end.expired;
    return last.coordinator != options_.id ? last.coordinator : 0;
  }

  Term next_term(const Term& last) const {
    const bool ended_cleanly = last.outcome && last.outcome->kind == Outcome::Kind::success;
    Term next{.open = true,
              .epoch = std::max(last.epoch, membership_.latest_epoch()) + 1,
              .coordinator = options_.id,
              .fingerprint = options_.fingerprint,
              .started = last.started && !ended_cleanly,
              .lease_seconds = in_seconds(options_.lease)};
    if (!last.open) return next;
    next.suspect = last.suspect;
    next.outcome =
        note_epoch_end(next.suspect, expired_in(last),
                       last_epoch_.epoch == last.epoch ? std::optional{context_.tick} : std::nullopt);
    next.open = !next.outcome;
    return next;
  }

  void run_as_coordinator(Term& term, MemberId expired) {
    const std::optional<Assignment> assignment =
        term.outcome ? std::nullopt : membership_.gather_workers(term);
    if (assignment) {
      const bool was_retrying = term.suspect.retrying;
      term.outcome = note_survivors(term.suspect, expired, *assignment);
      if (was_retrying && !term.outcome) jetstream_.update_term(encode(term));
    }
    if (assignment && !term.outcome) {
      options_.log(fmt::format("coordinating epoch {} with {} worker{}", term.epoch,
                               assignment->members.size(), assignment->members.size() == 1 ? "" : "s"));
      run_epoch(*assignment, [&](WireLink& link) {
        NatsCoordinator coordinator{context_, term, link, *assignment};
        try {
          term.outcome = loop_(coordinator);
        } catch (...) {
          term.outcome = Outcome::from_exception();
        }
      });
      if (!term.outcome && !options_.leaving()) return;
    }
    term.open = !term.outcome && membership_.has_successor();
    term.coordinator = 0;
    jetstream_.update_term(encode(term));
    outcome_ = term.outcome;
    step_down(true);
  }

  void run_as_follower(const Assignment& assignment) {
    has_joined_ = true;
    step_down(false);
    // The assignment may come before the first look at the log.
    if (!after_epoch_) after_epoch_ = assignment.epoch - 1;
    run_epoch(assignment, [&](WireLink& link) {
      options_.log(fmt::format("worker {} of {} in epoch {}", link.self(), link.workers(), assignment.epoch));
      const auto storage = options_.in_file ? nullptr : jetstream_.storage();
      const Placement placement{&context_.clock, &link, assignment.pinned};
      try {
        follow(game_, link, placement, options_.run, storage.get(), context_.gateway_link, context_.tick);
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
    return options_.gateway_link({broker_, context_.clock, link, Subjects{options_.world}, epoch,
                                  options_.lease, [this] { return membership_.gateways(); }, pause,
                                  options_.log});
  }

  void run_epoch(const Assignment& assignment, FunctionRef<void(WireLink&)> work) {
    const auto index = static_cast<WorkerIndex>(std::ranges::find(assignment.members, options_.id) -
                                                assignment.members.begin());
    BrokerWire wire{broker_, context_.clock, Subjects{options_.world}.wire(assignment.epoch), index,
                    static_cast<WorkerIndex>(assignment.members.size())};
    WireLink link{wire};
    const Membership::EpochGuard guard{membership_, assignment.epoch, wire};
    const std::unique_ptr<RemoteGatewayLink> gateway_link = make_gateway_link(link, assignment.epoch);
    context_.gateway_link = gateway_link.get();
    context_.tick = 0;
    const auto remember = [&] {
      last_epoch_ = {assignment.epoch, index, membership_.epoch_end().value_or(EpochEnd{})};
      if (!last_epoch_.epoch_end.reason.empty()) options_.log(last_epoch_.epoch_end.reason);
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
    if (std::exchange(coordinates_, false)) membership_.step_down(announces);
  }

  const Game& game_;
  const NodeOptions& options_;
  nats::Broker& broker_;
  const CoordinatorLoop& loop_;
  Membership membership_;
  RetryPolicy retry_policy_;
  persistence::JetStreamWorld jetstream_;
  NodeContext context_;
  std::optional<std::uint64_t> after_epoch_;
  LastEpoch last_epoch_;
  bool coordinates_ = false;
  /// Whether it has worked in an epoch, or tried to claim the world.
  std::atomic<bool> has_joined_ = false;
  std::optional<Outcome> outcome_;
};

}  // namespace

std::optional<Outcome> run_node(const Game& game, const NodeOptions& options, nats::Broker& broker,
                                Clock& clock, const CoordinatorLoop& loop) {
  return Node{game, options, broker, clock, loop}.run();
}

}  // namespace shardless::cluster
