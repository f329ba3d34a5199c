#include "protocol/reliability/send_rate.hpp"

#include <utility>

namespace shardless::protocol {
namespace {

/// How much unspent rate is kept, in seconds: enough for a sender that ticks at 10 Hz.
constexpr double longest_burst = 0.1;
constexpr Duration shortest_round = std::chrono::milliseconds{100};
constexpr double fewest_round_packets = 12;
constexpr Duration tolerated_queueing = std::chrono::milliseconds{50};
constexpr Duration level_within = std::chrono::milliseconds{10};
/// Loss above the background, as a share. Each packet lost beyond it is evidence, and each that is not wears
/// some off.
constexpr double tolerated_loss = 0.1;
/// A path that loses 5% by chance hardly ever gathers this much.
constexpr double convincing_losses = 8;
/// More than this is taken for congestion, whatever its cause.
constexpr double max_background_loss = 0.4;

}  // namespace

SendRate::SendRate(const RateOptions& options, Instant now)
    : options_(options),
      rate_(options.initial),
      budget_(rate_ * longest_burst),
      refilled_(now),
      judged_(now) {}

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
  base_round_trip_ = std::min(base_round_trip_, sample);
  if (now - sample >= judged_) round_.quickest = std::min(round_.quickest, sample);
}

void SendRate::on_settled(const SentPacket& packet, Instant now) {
  const double lost = packet.is_acknowledged ? 0 : 1;
  constexpr double loss_memory = 256;
  recent_loss_ += (lost - recent_loss_) / loss_memory;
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
  round_.lost += lost;
  round_.bytes += packet.size;
  excess_losses_ = std::max(excess_losses_ + lost - background_loss_ - tolerated_loss, 0.0);
}

void SendRate::judge(Duration sending, Duration settling) {
  const double loss = round_.lost / round_.packets;
  const double sent = round_.bytes / in_seconds(sending);
  // The path has just carried more than we now send, so whatever it still does is not of our making.
  const bool is_path_to_blame = last_step_ == Step::below_carried;
  if (is_path_to_blame) background_loss_ = (background_loss_ + loss) / 2;
  background_loss_ = std::min({background_loss_, recent_loss_ + tolerated_loss, max_background_loss});
  const bool is_lossy = loss > background_loss_ + tolerated_loss;

  // A queue of ours would have grown, shrunk or overflowed, unless we happened to send just what the path
  // carries.
  const Duration before = std::exchange(last_quickest_, round_.quickest);
  const bool is_timed = round_.quickest != Duration::max();
  const bool is_level = !is_lossy && std::chrono::abs(round_.quickest - before) < level_within;
  if (is_timed && is_level && last_step_ != Step::none && (is_path_to_blame || sent < 0.8 * rate_))
    base_round_trip_ = round_.quickest;
  const bool queues =
      is_timed && round_.quickest - base_round_trip_ > std::max(tolerated_queueing, base_round_trip_ / 8);

  last_step_ = Step::none;
  if (queues || excess_losses_ > convincing_losses) {
    // Unless its packets came out slower than they went in, a sender has not shown that the path takes no
    // more.
    const double lowest = queues && settling > sending * 3 / 2 ? 0 : rate_ / 2;
    back_off((1 - loss) * round_.bytes / in_seconds(queues ? std::max(sending, settling) : sending), lowest);
  } else if (!is_lossy && (sent > 0.6 * rate_ || rate_ < options_.initial)) {
    rate_ = std::min(rate_ * (has_met_congestion_ ? 1.2 : 2), options_.max);
  }
}

void SendRate::back_off(double carried, double lowest) {
  rate_ = std::max(std::clamp(0.85 * carried, lowest, 0.85 * rate_), options_.min);
  last_step_ = rate_ < 0.9 * carried || rate_ == options_.min ? Step::below_carried : Step::down;
  has_met_congestion_ = true;
  excess_losses_ = 0;
}

}  // namespace shardless::protocol
