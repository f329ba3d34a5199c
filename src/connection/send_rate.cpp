#include "connection/send_rate.hpp"

#include <cmath>

namespace shardless::connection {
namespace {

/// How much unspent rate is kept, in seconds: enough for a sender that ticks at 10 Hz.
constexpr double longest_burst = 0.1;
constexpr Duration shortest_round = std::chrono::milliseconds{100};
constexpr double fewest_round_packets = 12;
constexpr Duration route_period = std::chrono::seconds{5};
constexpr Duration tolerated_queueing = std::chrono::milliseconds{50};
constexpr double tolerated_loss = 0.05;
/// More than this is taken for congestion, whatever its cause.
constexpr double max_background_loss = 0.4;

}  // namespace

SendRate::SendRate(const RateOptions& options, Instant now)
    : options_(options),
      rate_(options.initial),
      budget_(rate_ * longest_burst),
      refilled_(now),
      judged_(now),
      period_started_(now) {}

void SendRate::refill(Instant now, bool is_stalled) {
  const double rate = is_stalled ? options_.min : rate_;
  budget_ = std::min(budget_ + rate * in_seconds(now - refilled_), rate * longest_burst);
  refilled_ = now;
}

void SendRate::spend(std::size_t bytes) {
  // Acknowledgements go out whatever the budget, and must not run up a debt that keeps messages back for
  // long.
  budget_ = std::max(budget_ - static_cast<double>(bytes), -static_cast<double>(max_payload));
}

void SendRate::on_round_trip(Duration sample, Instant now) {
  if (now - period_started_ > route_period) {
    quickest_ = {Duration::max(), quickest_[0]};
    period_started_ = now;
  }
  quickest_[0] = std::min(quickest_[0], sample);
  if (now - sample >= judged_) round_.quickest = std::min(round_.quickest, sample);
}

void SendRate::on_settled(const SentPacket& packet, Instant now) {
  if (packet.sent < judged_) return;
  if (round_.packets >= fewest_round_packets && packet.sent - round_.first_sent >= shortest_round) {
    judge(packet.sent - round_.first_sent, now - round_.first_settled);
    round_ = {};
    judged_ = now;
    return;
  }
  if (round_.packets == 0) {
    round_.first_sent = packet.sent;
    round_.first_settled = now;
  }
  round_.packets += 1;
  round_.lost += packet.is_acknowledged ? 0 : 1;
  round_.bytes += packet.size;
}

void SendRate::judge(Duration sending, Duration settling) {
  const double loss = round_.lost / round_.packets;
  if (has_just_backed_off_) background_loss_ = std::min((background_loss_ + loss) / 2, max_background_loss);
  const double expected = std::max(background_loss_, tolerated_loss);
  const double chance_spread = 2 * std::sqrt(expected * (1 - expected) / round_.packets);
  const bool loses = loss > background_loss_ + tolerated_loss + chance_spread;
  const Duration base = std::min(quickest_[0], quickest_[1]);
  const bool queues =
      round_.quickest != Duration::max() && round_.quickest - base > std::max(tolerated_queueing, base / 8);

  has_just_backed_off_ = loses || queues;
  if (has_just_backed_off_) {
    const double share_carried = std::min((1 - loss) / (1 - background_loss_), 1.0);
    const double carried =
        share_carried * round_.bytes / in_seconds(queues ? std::max(sending, settling) : sending);
    // A sender that used little of its rate has not shown that the path takes no more than that.
    rate_ = std::clamp(0.85 * carried, 0.5 * rate_, 0.85 * rate_);
    has_met_congestion_ = true;
  } else {
    if (loss < background_loss_) background_loss_ += (loss - background_loss_) / 8;
    const bool is_used = round_.bytes / in_seconds(sending) > 0.6 * rate_;
    if (is_used || rate_ < options_.initial) rate_ *= has_met_congestion_ ? 1.2 : 2;
  }
  rate_ = std::clamp(rate_, options_.min, options_.max);
}

}  // namespace shardless::connection
