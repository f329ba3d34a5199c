#include "server/launcher/launcher.hpp"

#include <fmt/format.h>

#include "base/rate_limit.hpp"
#include "base/system/entropy.hpp"
#include "cluster/coordinator/autoscaling.hpp"
#include "ecs/executor.hpp"
#include "persistence/jetstream/jetstream_world.hpp"
#include "server/driver/cluster_run.hpp"
#include "server/launcher/gateway_pool.hpp"
#include "server/launcher/private_nats_server.hpp"
#include "server/launcher/worker_pool.hpp"

namespace shardless::server {
namespace {

constexpr std::chrono::milliseconds launcher_pause{20};

/// A stop was asked for while NATS was away, and no worker runs.
struct StoppedEarly : std::exception {};

/// Any user of the machine can read a command line. The workers get the real address from `LaunchInfo`.
std::vector<std::string> without_nats_secrets(std::vector<std::string> command) {
  constexpr std::string_view flag = "--cluster";
  for (std::size_t index = 1; index < command.size(); ++index) {
    std::string& word = command[index];
    const bool is_joined = word.starts_with(fmt::format("{}=", flag));
    const std::size_t start = is_joined ? flag.size() + 1 : 0;
    if ((is_joined || command[index - 1] == flag) && nats::is_nats_address(word.substr(start)))
      word = word.substr(0, start) + nats::parse_nats_address(word.substr(start)).text();
  }
  return command;
}

std::unique_ptr<nats::Broker> connect_unless_stopped(RunContext& context, const nats::NatsAddress& address) {
  auto broker = connect_with_retries(context, address);
  if (!broker) throw StoppedEarly{};
  return broker;
}

class Launcher {
 public:
  Launcher(RunContext& context, std::vector<std::string> command)
      : context_(context),
        flags_(context.flags.cluster),
        server_(flags_.address.empty() ? std::make_unique<PrivateNatsServer>() : nullptr),
        launch_{.address = server_ ? (*server_)->address() : flags_.address,
                .launcher = unique_id(),
                .paused = context.flags.paused},
        address_(nats::parse_nats_address(launch_.address)),
        broker_(connect_unless_stopped(context, address_)),
        jetstream_(*broker_, system_clock(), address_.world, 0,
                   [this](const nats::Unavailable& why) { on_outage(why); }),
        observer_(*broker_, system_clock(), address_.world),
        inspector_connection_(context.connect_inspector(*broker_, address_.world)),
        pool_(without_nats_secrets(std::move(command)), context.log),
        gateways_(serves_clients(context.flags, context.game) ? context.flags.gateway.gateways : 0,
                  context.log),
        size_(std::max(flags_.workers.value_or(0), 1)) {
    jetstream_.create();
    const cluster::Term term = read_term();
    launch_.after_epoch = term.open ? term.epoch - 1 : term.epoch;
    launch_.expected_workers = std::max(flags_.expected_workers, static_cast<std::size_t>(size_));
    if (follows_load()) launch_.autoscaler = {launch_.launcher, worker_limit()};
    const int threads = context.flags.run.threads;
    launch_.threads =
        threads != 0 ? threads : std::max(1, Executor::cores() / (follows_load() ? worker_limit() : size_));
  }

  cluster::Outcome run() {
    for (pool_.resize(size_, launch_);; system_clock().sleep_for(launcher_pause)) {
      restart_dead_server();
      const cluster::Observer::View view = observer_.view();
      pool_.note_departures(view);
      const WorkerPool::Exits exits = pool_.reap();
      if (gateways_.reap() || exits.drained + exits.failed > 0 || pool_.empty()) {
        if (const cluster::Term term = read_term(); term.outcome && term.epoch > launch_.after_epoch) {
          pool_.end(from_seconds(flags_.lease_seconds));
          return *term.outcome;
        }
      }
      if (exits.refused) throw InputError{"a worker has refused to run; its reason is above"};
      count_failures(view, exits.failed);
      follow_demand(view);
      pool_.kill_silent(view, from_seconds(flags_.lease_seconds));
      const std::string coordinator = view.announcement ? view.announcement->label : "";
      if (context_.stop.received()) {
        shut_down(coordinator);
      } else {
        gateways_.start_missing(pool_.command(), launch_);
        pool_.resize(size_, launch_, coordinator);
      }
      if (pool_.empty()) return drained_outcome();
    }
  }

 private:
  bool follows_load() const { return flags_.workers == 0; }
  int worker_limit() const { return flags_.max_workers != 0 ? flags_.max_workers : Executor::cores(); }

  cluster::Term read_term() {
    reading_since_ = system_clock().now();
    return cluster::read_term(jetstream_.read_term().term);
  }

  void restart_dead_server() {
    if (!server_ || (*server_)->alive()) return;
    context_.log.warn("the NATS server has died, and is started again");
    (*server_)->restart();
  }

  void on_outage(const nats::Unavailable& why) {
    if (context_.stop.received() && !server_ && pool_.empty()) throw StoppedEarly{};
    if (system_clock().now() - reading_since_ > from_seconds(flags_.patience_seconds)) throw why;
    if (!server_ && outages_.admit(SteadyClock::now())) context_.log.warn(retry_notice(why, flags_));
    restart_dead_server();
    system_clock().sleep_for(launcher_pause);
  }

  /// The cluster itself stops at a tick that kills. This is for what kills outside a tick, as the start may.
  void count_failures(const cluster::Observer::View& view, int failed) {
    if (view.announcement && view.announcement->tick > furthest_tick_) {
      furthest_tick_ = view.announcement->tick;
      failures_ = 0;
    }
    failures_ += failed;
    if (failures_ > (3 * size_) + 1)
      throw Error{fmt::format("{} workers have died without the world getting past tick {}, so it stops",
                              failures_, furthest_tick_)};
  }

  void follow_demand(const cluster::Observer::View& view) {
    const auto& announcement = view.announcement;
    launch_.started = launch_.started || (announcement && announcement->started);
    if (announcement && announcement->paused) launch_.paused = *announcement->paused;
    const auto share = cluster::autoscaler_share(launch_.autoscaler.id, view);
    if (share && announcement && !context_.stop.received() && std::exchange(size_, *share) != *share)
      context_.log.info(fmt::format("the world wants {} workers; this machine runs {}",
                                    announcement->workers_wanted, size_));
  }

  void shut_down(std::string_view coordinator) {
    if (!server_) {
      // The world of a shared cluster is not this machine's to stop.
      broker_->publish(cluster::Subjects{address_.world}.launcher_stopping(launch_.launcher), {});
      return pool_.resize(0, launch_, coordinator);
    }
    observer_.request_stop();
    // A service manager signals all workers at once, and each may then leave the end of the run to the
    // others.
    if (pool_.empty()) pool_.resize(1, launch_);
  }

  RunContext& context_;
  const ClusterFlags& flags_;
  std::unique_ptr<PrivateNatsServer> server_;
  LaunchInfo launch_;
  nats::NatsAddress address_;
  std::unique_ptr<nats::Broker> broker_;
  persistence::JetStreamWorld jetstream_;
  cluster::Observer observer_;
  std::unique_ptr<inspector::HttpHandler::ClusterConnection> inspector_connection_;
  WorkerPool pool_;
  GatewayPool gateways_;
  int size_;
  Instant reading_since_ = system_clock().now();
  RateLimit outages_{1, std::chrono::seconds{30}};
  std::uint64_t furthest_tick_ = 0;
  int failures_ = 0;
};

}  // namespace

cluster::Outcome launch_workers(RunContext& context, std::vector<std::string> command) {
  // Else each worker would say that it is wrong.
  pinned_layer(context);
  try {
    return Launcher{context, std::move(command)}.run();
  } catch (const StoppedEarly&) {
    return drained_outcome();
  }
}

}  // namespace shardless::server
