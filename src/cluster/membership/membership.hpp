#pragma once

#include "cluster/membership/member_list.hpp"
#include "cluster/node_options.hpp"
#include "cluster/wire/wire.hpp"
#include "nats/broker.hpp"

namespace shardless::cluster {

/// Renews this process's lease and watches those that it depends on, from a thread of its own, so that a long
/// tick is not taken for a death. All that it concludes is only a guess: the world's log decides who may
/// write.
class Membership {
 public:
  /// While it lives, the wire is hung up as soon as its epoch is over.
  class EpochGuard {
   public:
    EpochGuard(Membership& membership, std::uint64_t epoch, Wire& wire);
    EpochGuard(const EpochGuard&) = delete;
    EpochGuard& operator=(const EpochGuard&) = delete;
    ~EpochGuard();

   private:
    Membership* membership_;
  };

  Membership(nats::Broker& broker, Clock& clock, const NodeOptions& options, std::size_t layers);
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership();

  /// For an epoch that was read from the log. Its coordinator's lease starts now, if it is new.
  void note_epoch(std::uint64_t epoch);
  std::uint64_t latest_epoch() const;
  bool hears_coordinator(std::uint64_t epoch) const;
  /// Waits until it hears one, or is to leave.
  void await_coordinator(Duration limit);
  bool coordinator_has_expired(std::uint64_t epoch) const;
  /// The assignment of a new epoch, once, if this process is in it.
  std::optional<Assignment> take_assignment();
  /// Waits, at most for a lease, until the log may say something new or there is an assignment.
  void await_update();
  /// Returns whether one came in that time.
  bool await_epoch_after(std::uint64_t epoch, Duration limit);

  /// Why the guarded epoch is over, if it is.
  std::optional<EpochEnd> epoch_end() const;
  std::optional<EpochEnd> await_epoch_end(Duration limit);
  /// Ends the guarded epoch, if there is one, for this process.
  void abandon_epoch();
  /// Tells the coordinator that this process is gone, so that an assignment which it has not taken up does
  /// not count as a death.
  void announce_exit();
  bool has_lost_nats() const;
  bool started() const;
  std::optional<bool> paused() const;
  std::uint64_t step_goal() const;

  // For the process that has claimed an epoch.

  /// Announces it, and waits for its workers. Returns none if this process is to leave first, and throws
  /// `Interrupted` if another has taken over.
  std::optional<Assignment> gather_workers(const Term& term);
  void report(std::uint64_t tick, int workers_wanted);
  void announce_pause(bool paused);
  void announce_step_goal(std::uint64_t tick);
  Directive directive();
  bool has_successor() const;
  std::map<MemberId, std::string> gateways() const;
  /// Does nothing unless it coordinates. `announces`: whether its term is still the log's latest.
  void step_down(bool announces);

 private:
  void run_heartbeats();
  void send_heartbeat();
  void check_epoch();
  void end_epoch(EpochEnd epoch_end);
  void on_echo();
  void on_announcement(const Announcement& announcement);
  void on_presence(const Presence& presence);
  void adopt_epoch(std::uint64_t epoch);
  bool awaits_expected_workers(const Term& term) const;
  void flush_log(std::unique_lock<std::mutex>& lock);
  bool has_expired() const { return failure_detector_.has_expired(received_at_, clock_->now()); }

  nats::Broker* broker_;
  Clock* clock_;
  const NodeOptions* options_;
  std::size_t layers_;
  Subjects subjects_;

  mutable std::mutex mutex_;
  Condition changed_;
  Presence own_;
  FailureDetector failure_detector_;
  /// Counted in heartbeats, so that a pause of this process does not count.
  Duration disconnected_for_{};
  bool started_;
  std::optional<bool> paused_;
  std::uint64_t step_goal_ = 0;
  bool stop_requested_ = false;
  bool expects_replacement_;
  bool stopping_ = false;

  // Of the latest epoch that it knows of.
  std::optional<Announcement> received_;
  Instant received_at_;
  std::optional<Assignment> new_assignment_;
  bool has_update_ = false;

  Wire* wire_ = nullptr;
  std::uint64_t wire_epoch_ = 0;
  std::optional<EpochEnd> epoch_end_;

  // While it coordinates.
  std::optional<MemberList> member_list_;
  Announcement announcement_;
  std::unique_ptr<nats::Broker::Subscription> presences_;

  std::vector<std::unique_ptr<nats::Broker::Subscription>> subscriptions_;
  std::unique_ptr<Clock::Thread> thread_;
};

}  // namespace shardless::cluster
