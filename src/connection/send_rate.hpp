#pragma once

#include "connection/flight.hpp"

namespace shardless::connection {

/// In payload bytes a second.
struct RateOptions {
  double min = 16'000;
  double initial = 128'000;
  double max = 2'000'000;
};

/// Finds the rate that a path can take. It judges one round of packets at a time, all sent at the present
/// rate.
///
/// A round is congested if even its quickest packet queued, or if it lost clearly more than the path loses
/// anyway. That background loss is what remains after backing off, so a lossy radio link keeps its rate.
class SendRate {
 public:
  SendRate(const RateOptions& options, Instant now);

  /// While `is_stalled`, only the lowest rate is granted.
  void refill(Instant now, bool is_stalled);
  /// The last packet may overdraw it.
  double budget() const { return budget_; }
  void spend(std::size_t bytes);
  double rate() const { return rate_; }

  void on_round_trip(Duration sample, Instant now);
  void on_settled(const SentPacket& packet, Instant now);

 private:
  struct Round {
    Instant first_sent;
    Instant first_settled;
    double packets = 0;
    double lost = 0;
    double bytes = 0;
    Duration quickest = Duration::max();
  };

  void judge(Duration sending, Duration settling);

  RateOptions options_;
  double rate_;
  double budget_;
  Instant refilled_;
  /// Packets sent before then say nothing of the present rate.
  Instant judged_;
  Round round_;
  double background_loss_ = 0;
  bool has_just_backed_off_ = false;
  bool has_met_congestion_ = false;
  /// The quickest round trips of this period and the last. Older ones may be of another route.
  std::array<Duration, 2> quickest_{Duration::max(), Duration::max()};
  Instant period_started_;
};

}  // namespace shardless::connection
