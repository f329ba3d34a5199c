#include "server/gateways/gateway_process.hpp"

#include "base/system/activity.hpp"
#include "cluster/membership/last_announcement.hpp"
#include "cluster/wire/broker_wire.hpp"
#include "inspector/request_relay.hpp"
#include "persistence/jetstream/jetstream_world.hpp"
#include "server/gateways/gateway_lanes.hpp"

#include <fmt/core.h>

#include <future>

namespace shardless::server {
namespace {

class GatewayProcess {
 public:
  GatewayProcess(GatewayRunner& gateway_runner, const cluster::NodeOptions& options, nats::Broker& broker)
      : gateway_runner_(gateway_runner),
        options_(options),
        broker_(broker),
        subjects_(options.world),
        shared_(broker, clock_, options.world, 0, [](const nats::Unavailable& why) { throw why; }),
        last_announcement_(broker, clock_, options.world) {
    take_questions();
  }

  std::optional<cluster::Outcome> run() {
    while (!options_.leaving() && !outcome_) {
      follow_cluster();
      if (clock_.now() >= next_beat_) speak(false);
      gateway_runner_.tend();
      if (!wire_ || !exchange()) clock_.sleep_for(GatewayRunner::longest_sleep / 2);
    }
    speak(true);
    log_counts();
    return outcome_;
  }

 private:
  /// The cluster's report comes from a worker, which knows none of them.
  void log_counts() const {
    const GatewayStatistics counts = gateway_runner_.gateway().statistics();
    std::string text =
        fmt::format("gateway counts: connections {}, messages_taken {}, messages_dropped {}, violations {}",
                    counts.connections, counts.messages_taken, counts.messages_dropped, counts.violations);
    for (const auto& [reason, count] : counts.packets_dropped) text += fmt::format(", {} {}", reason, count);
    options_.log(text);
  }

  void take_questions() {
    questions_.emplace(broker_, options_.world, gateway_runner_.gateway().id(),
                       gateway_runner_.request_queue());
  }

  void speak(bool is_leaving) {
    next_beat_ = clock_.now() + options_.heartbeat_interval();
    broker_.publish(subjects_.presence,
                    cluster::pack(cluster::Presence{.id = gateway_runner_.gateway().id(),
                                                    .label = options_.label,
                                                    .fingerprint = options_.fingerprint.hash(),
                                                    .heard_epoch = epoch_,
                                                    .leaving = is_leaving,
                                                    .is_gateway = true}));
  }

  void renew(const std::string& reason) {
    speak(true);
    gateway_runner_.renew(reason);
    take_questions();
    wire_.reset();
    epoch_ = 0;
  }

  void follow_cluster() {
    const auto [heard, heard_at] = last_announcement_.latest().value_or(cluster::LastAnnouncement::Latest{});
    if (gateway_runner_.gateway().needs_restart()) renew("the world has gone on without it");
    if (heard.epoch > epoch_ && heard.workers > 0 && !heard.over) join(heard);
    // The last tick before a pause may be announced after its tick delta has come, and no other tick delta
    // follows.
    if (heard.paused.value_or(false)) unfed_since_.reset();
    // A coordinator that has given this gateway up does not say so.
    if (std::exchange(announced_tick_, heard.tick) < heard.tick && wire_) {
      if (!unfed_since_) unfed_since_ = heard_at;
      if (heard_at - *unfed_since_ > 2 * options_.lease) renew("the cluster does not feed it");
    }
    const bool is_fed = wire_ && !heard.over && clock_.now() - fed_at_ < options_.lease;
    if (!is_fed) consult_log(heard.over ? 0 : heard.epoch);
  }

  /// It asks on another thread, since clients must be answered while NATS is away.
  void consult_log(std::uint64_t running_epoch) {
    if (!reading_.valid() && clock_.now() >= next_reading_)
      reading_ = std::async(std::launch::async, [this] {
        shared_.create();
        return cluster::read_term(shared_.read_term().term);
      });
    if (!reading_.valid() || reading_.wait_for(Duration{}) != std::future_status::ready) return;
    next_reading_ = clock_.now() + options_.heartbeat_interval();
    try {
      const cluster::Term term = reading_.get();
      if (!after_epoch_) after_epoch_ = term.open ? term.epoch - 1 : term.epoch;
      if (term.outcome && term.epoch > *after_epoch_) outcome_ = term.outcome;
      const auto mismatch = options_.fingerprint.mismatch(term.fingerprint);
      if (mismatch && term.open && term.epoch == running_epoch)
        throw InputError("the cluster refuses this gateway: " + *mismatch);
    } catch (const nats::Unavailable&) {  // NOLINT(bugprone-empty-catch): it asks again
    }
  }

  void join(const cluster::Announcement& heard) {
    epoch_ = heard.epoch;
    after_epoch_ = std::min(after_epoch_.value_or(epoch_), epoch_ - 1);
    const auto workers = static_cast<WorkerIndex>(std::min(heard.workers, max_workers));
    wire_.emplace(broker_, clock_, subjects_.feed(epoch_, gateway_runner_.gateway().id()), workers,
                  workers + 1);
    tick_deltas_.assign(workers, {});
    unfed_since_.reset();
    speak(false);
    wire_->send(0, uploads_lane, encode(gateway_runner_.gateway().begin_epoch()));
    options_.log(
        fmt::format("gateway of epoch {}, with {} worker{}", epoch_, workers, workers == 1 ? "" : "s"));
  }

  /// Returns whether a tick has come.
  bool exchange() {
    const TimedActivity activity{Activity::Kind::gateway};
    gateway::Gateway& gateway = gateway_runner_.gateway();
    while (auto message = wire_->poll(tick_deltas_lane))
      tick_deltas_.at(message->from).push_back(std::move(message->bytes));
    std::optional<std::uint64_t> tick;
    // One that has fallen behind takes all that it can, and sends once.
    while (std::ranges::none_of(tick_deltas_, &std::deque<Bytes>::empty)) {
      std::vector<replication::TickDelta> tick_deltas;
      for (std::deque<Bytes>& waiting : tick_deltas_) {
        tick_deltas.push_back(decode<replication::TickDelta>(waiting.front()));
        waiting.pop_front();
      }
      tick = tick_deltas.front().tick;
      gateway.apply(tick_deltas, fed_at_ = clock_.now());
    }
    if (tick) {
      unfed_since_.reset();
      wire_->send(0, progress_lane, encode(*tick));
      gateway_runner_.send();
    }
    if (const replication::Upload upload = gateway.take_upload(); !upload.empty())
      wire_->send(0, uploads_lane, encode(upload));
    return tick.has_value();
  }

  GatewayRunner& gateway_runner_;
  const cluster::NodeOptions& options_;
  nats::Broker& broker_;
  Clock& clock_ = system_clock();
  cluster::Subjects subjects_;
  persistence::JetStreamWorld shared_;
  std::future<cluster::Term> reading_;
  Instant next_reading_;
  std::optional<std::uint64_t> after_epoch_ = options_.after_epoch;
  std::optional<cluster::Outcome> outcome_;
  Instant next_beat_;

  std::uint64_t epoch_ = 0;
  std::optional<cluster::BrokerWire> wire_;
  /// By worker.
  std::vector<std::deque<Bytes>> tick_deltas_;
  Instant fed_at_;
  std::uint64_t announced_tick_ = 0;
  /// When the world was first heard to go on without a tick delta for this gateway.
  std::optional<Instant> unfed_since_;

  cluster::LastAnnouncement last_announcement_;
  std::optional<inspector::RelayedQueue> questions_;
};

}  // namespace

std::optional<cluster::Outcome> run_gateway_process(GatewayRunner& gateway_runner,
                                                    const cluster::NodeOptions& options,
                                                    nats::Broker& broker) {
  return GatewayProcess{gateway_runner, options, broker}.run();
}

}  // namespace shardless::server
