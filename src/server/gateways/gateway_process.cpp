#include "server/gateways/gateway_process.hpp"

#include "cluster/membership/last_announcement.hpp"
#include "cluster/wire/broker_wire.hpp"
#include "inspector/request_relay.hpp"
#include "persistence/jetstream/jetstream_world.hpp"
#include "server/gateways/gateway_lanes.hpp"

#include <fmt/format.h>

#include <future>

namespace shardless::server {
namespace {

class GatewayProcess final : private GatewayRunner::Feed {
 public:
  GatewayProcess(GatewayRunner& runner, const cluster::NodeOptions& options, nats::Broker& broker)
      : runner_(runner),
        options_(options),
        broker_(broker),
        subjects_(options.world),
        jetstream_(broker, clock_, options.world, 0, [](const nats::Unavailable& why) { throw why; }),
        last_announcement_(broker, clock_, options.world) {
    relay_requests();
  }

  std::optional<cluster::Outcome> run() {
    while (!options_.leaving() && !outcome_) {
      follow_cluster();
      if (clock_.now() >= next_heartbeat_) send_heartbeat(false);
      if (!runner_.run_round(*this)) clock_.sleep_for(GatewayRunner::longest_sleep / 2);
    }
    send_heartbeat(true);
    log_counts();
    return outcome_;
  }

 private:
  /// The cluster's report comes from a worker, which knows none of them.
  void log_counts() const {
    const GatewayStatistics counts = runner_.statistics();
    std::string text = fmt::format(
        "gateway counts: connections {}, messages_taken {}, messages_dropped {}, violations {}, ticks_slowed "
        "{}, ticks_merged {}",
        counts.connections, counts.messages_taken, counts.messages_dropped, counts.violations,
        counts.ticks_slowed, counts.ticks_merged);
    for (const auto& [reason, count] : counts.packets_dropped) text += fmt::format(", {} {}", reason, count);
    options_.log(text);
  }

  void relay_requests() {
    relayed_requests_.emplace(broker_, options_.world, runner_.gateway().id(), runner_.request_queue());
  }

  void send_heartbeat(bool is_leaving) {
    next_heartbeat_ = clock_.now() + options_.heartbeat_interval();
    broker_.publish(subjects_.presence,
                    cluster::pack(cluster::Presence{.id = runner_.gateway().id(),
                                                    .label = options_.label,
                                                    .fingerprint = options_.fingerprint.hash(),
                                                    .heard_epoch = epoch_,
                                                    .leaving = is_leaving,
                                                    .is_gateway = true}));
  }

  void renew(const std::string& reason) {
    send_heartbeat(true);
    runner_.renew(reason);
    relay_requests();
    wire_.reset();
    epoch_ = 0;
  }

  void follow_cluster() {
    const auto [announcement, announced_at] =
        last_announcement_.latest().value_or(cluster::LastAnnouncement::Latest{});
    if (runner_.gateway().needs_restart()) renew("the world has gone on without it");
    if (announcement.epoch > epoch_ && announcement.workers > 0 && !announcement.over) join(announcement);
    // The last tick before a pause may be announced after its tick delta has come, and no other tick delta
    // follows.
    if (announcement.paused.value_or(false)) no_delta_since_.reset();
    // A coordinator that has given this gateway up does not say so.
    if (std::exchange(announced_tick_, announcement.tick) < announcement.tick && wire_) {
      if (!no_delta_since_) no_delta_since_ = announced_at;
      if (announced_at - *no_delta_since_ > 2 * options_.lease) renew("the cluster does not feed it");
    }
    const bool is_getting_deltas =
        wire_ && !announcement.over && clock_.now() - last_delta_at_ < options_.lease;
    if (!is_getting_deltas) read_term(announcement.over ? 0 : announcement.epoch);
  }

  /// It asks on another thread, since clients must be answered while NATS is away.
  void read_term(std::uint64_t running_epoch) {
    if (!reading_.valid() && clock_.now() >= next_reading_)
      reading_ = std::async(std::launch::async, [this] {
        jetstream_.create();
        return cluster::read_term(jetstream_.read_term().term);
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

  void join(const cluster::Announcement& announcement) {
    // What it drops of the last epoch would have to be replayed for it.
    runner_.run_round(*this);
    epoch_ = announcement.epoch;
    after_epoch_ = std::min(after_epoch_.value_or(epoch_), epoch_ - 1);
    const auto workers = static_cast<WorkerIndex>(std::min(announcement.workers, max_workers));
    wire_.emplace(broker_, clock_, subjects_.feed(epoch_, runner_.gateway().id()), workers, workers + 1);
    deltas_.assign(workers, {});
    no_delta_since_.reset();
    send_heartbeat(false);
    wire_->send(0, uploads_lane, encode_upload(runner_.gateway().begin_epoch()));
    options_.log(
        fmt::format("gateway of epoch {}, with {} worker{}", epoch_, workers, workers == 1 ? "" : "s"));
  }

  std::size_t apply_ticks(gateway::Gateway& gateway) override {
    if (!wire_) return 0;
    while (auto message = wire_->poll(deltas_lane))
      deltas_.at(message->from).push_back(std::move(message->bytes));
    std::size_t ticks = 0;
    std::uint64_t tick = 0;
    for (; std::ranges::none_of(deltas_, &std::deque<Bytes>::empty); ++ticks) {
      std::vector<replication::TickDelta> deltas;
      for (std::deque<Bytes>& waiting : deltas_) {
        deltas.push_back(decode<replication::TickDelta>(waiting.front()));
        waiting.pop_front();
      }
      tick = deltas.front().tick;
      gateway.apply(deltas, last_delta_at_ = clock_.now());
    }
    if (ticks != 0) {
      no_delta_since_.reset();
      wire_->send(0, progress_lane, encode(tick));
    }
    return ticks;
  }

  void upload(gateway::Gateway& gateway) override {
    if (!wire_) return;
    if (const replication::Upload upload = gateway.take_upload(); !upload.empty())
      wire_->send(0, uploads_lane, encode_upload(upload));
  }

  GatewayRunner& runner_;
  const cluster::NodeOptions& options_;
  nats::Broker& broker_;
  Clock& clock_ = system_clock();
  cluster::Subjects subjects_;
  persistence::JetStreamWorld jetstream_;
  std::future<cluster::Term> reading_;
  Instant next_reading_;
  std::optional<std::uint64_t> after_epoch_ = options_.after_epoch;
  std::optional<cluster::Outcome> outcome_;
  Instant next_heartbeat_;

  std::uint64_t epoch_ = 0;
  std::optional<cluster::BrokerWire> wire_;
  /// By worker.
  std::vector<std::deque<Bytes>> deltas_;
  Instant last_delta_at_;
  std::uint64_t announced_tick_ = 0;
  /// When the world was first heard to go on without a tick delta for this gateway.
  std::optional<Instant> no_delta_since_;

  cluster::LastAnnouncement last_announcement_;
  std::optional<inspector::RelayedQueue> relayed_requests_;
};

}  // namespace

std::optional<cluster::Outcome> run_gateway_process(GatewayRunner& runner,
                                                    const cluster::NodeOptions& options,
                                                    nats::Broker& broker) {
  return GatewayProcess{runner, options, broker}.run();
}

}  // namespace shardless::server
