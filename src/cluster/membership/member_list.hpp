#pragma once

#include "cluster/membership/control_messages.hpp"
#include "cluster/membership/failure_detector.hpp"

namespace shardless::cluster {

/// Why an epoch has ended for a process.
struct EpochEnd {
  /// For the log. Empty if it is no news.
  std::string reason{};
  /// One whose lease ran out, as it does when a process dies, or 0.
  MemberId silent = 0;
};

/// What the coordinator knows of the other processes.
class MemberList {
 public:
  /// `own` is the coordinator's.
  MemberList(const Presence& own, std::size_t layers)
      : own_(own.id), fingerprint_(own.fingerprint), layers_(layers) {}

  void hear(const Presence& presence, Instant now);
  /// Forgets those whose lease has run out. If one of them had a seat, or has given its seat up, it says so.
  std::optional<EpochEnd> review(const FailureDetector& failure_detector, Instant now);

  /// How many could have a seat in this epoch, the coordinator included, and whether that is all that it
  /// knows of.
  std::pair<std::size_t, bool> roll_call(std::uint64_t epoch) const;
  const Assignment& seat(std::uint64_t epoch);
  void unseat();
  const Assignment& assignment() const { return assignment_; }
  bool all_know_their_seats() const;

  /// Whether a worker wants to leave, or has been waiting for a seat since before `cutoff`.
  bool wants_change(Instant cutoff) const;
  /// Whether another process could coordinate.
  bool has_successor() const;
  /// With their labels.
  std::map<MemberId, std::string> gateways() const;
  /// For the log.
  std::vector<std::string> take_news() { return std::exchange(news_, {}); }

 private:
  struct Member {
    Presence presence;
    Instant first_heard;
    Instant last_heard;
    bool seated = false;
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
  std::vector<std::string> news_;
};

}  // namespace shardless::cluster
