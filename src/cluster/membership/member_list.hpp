#pragma once

#include "cluster/membership/control_messages.hpp"
#include "cluster/membership/failure_detector.hpp"

namespace shardless::cluster {

/// Why an epoch has ended for a process.
struct EpochEnd {
  /// For the log. Empty if there is nothing to log.
  std::string reason{};
  /// A member whose lease ran out, as it does when a process dies, or 0.
  MemberId expired = 0;
};

/// What the coordinator knows of the other processes.
class MemberList {
 public:
  /// `own` is the coordinator's.
  MemberList(const Presence& own, std::size_t layers)
      : own_(own.id), fingerprint_(own.fingerprint), layers_(layers) {}

  void on_presence(const Presence& presence, Instant now);
  /// Forgets those whose lease has run out. Ends the epoch if one of its workers is among them, or has left.
  std::optional<EpochEnd> check_leases(const FailureDetector& failure_detector, Instant now);

  /// How many could be assigned to this epoch, the coordinator included, and whether that is all that it
  /// knows of.
  std::pair<std::size_t, bool> count_available(std::uint64_t epoch) const;
  const Assignment& assign(std::uint64_t epoch);
  void clear_assignment();
  const Assignment& assignment() const { return assignment_; }
  bool all_have_assignment() const;

  /// Whether a worker wants to leave, or has been waiting to join since before `cutoff`.
  bool wants_change(Instant cutoff) const;
  /// Whether another process could coordinate.
  bool has_successor() const;
  /// With their labels.
  std::map<MemberId, std::string> gateways() const;
  /// For the log.
  std::vector<std::string> take_log_lines() { return std::exchange(log_lines_, {}); }

 private:
  struct Member {
    Presence presence;
    Instant first_heard;
    Instant last_heard;
    bool is_assigned = false;
  };

  bool is_available(const Presence& presence) const {
    return presence.fingerprint == fingerprint_ && presence.layer <= layers_ && !presence.leaving &&
           !presence.is_gateway;
  }

  MemberId own_;
  std::uint64_t fingerprint_;
  std::size_t layers_;
  std::map<MemberId, Member> members_;
  Assignment assignment_;
  std::vector<std::string> log_lines_;
};

}  // namespace shardless::cluster
