#pragma once

#include "protocol/reliability/in_flight_packets.hpp"

namespace shardless::protocol {

/// In payload bytes a second.
struct RateOptions {
  double min = 16'000;
  double initial = 128'000;
  double max = 2'000'000;
};

/// Finds the rate that a path can take. It judges one round of packets at a time, all sent at the present
/// rate.
///
/// A round is congested if even its quickest packet queued, or if clearly more is lost than the path loses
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

  /// How the last round changed the rate. The lowest rate counts as below what was carried.
  enum class Step : std::uint8_t { none, down, below_carried };

  void judge(Duration sending, Duration settling);
  void back_off(double carried, double lowest);

  RateOptions options_;
  double rate_;
  double budget_;
  Instant refilled_;
  /// Packets sent before then say nothing of the present rate.
  Instant judged_;
  Round round_;
  Step last_step_ = Step::none;
  bool has_met_congestion_ = false;
  double recent_loss_ = 0;
  double background_loss_ = 0;
  /// It outlasts rounds, since one is too short to tell congestion from bad luck.
  double excess_losses_ = 0;
  /// The quickest on this route. It does not expire, or a standing queue would become part of it.
  Duration base_round_trip_ = Duration::max();
  Duration last_quickest_ = Duration::max();
};

}  // namespace shardless::protocol
