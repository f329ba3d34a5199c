#include "server/driver/cluster_run.hpp"

#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "base/system/entropy.hpp"
#include "cluster/mpi_node.hpp"
#include "cluster/node.hpp"
#include "ecs/cpu_quota.hpp"
#include "ecs/executor.hpp"
#include "server/driver/cluster_driver.hpp"
#include "server/gateways/gateway_process.hpp"
#include "server/gateways/remote_gateway_links.hpp"

namespace shardless::server {
namespace {

cluster::Fingerprint fingerprint_of(const RunContext& context) {
  const EngineFlags& flags = context.flags;
  std::map<std::string, std::string> values{
      {"--ticks", flags.ticks ? std::to_string(*flags.ticks) : ""},
      {"--seed", flags.draws_seed ? "random" : std::to_string(flags.run.seed)},
      {"--skip-system", persistence::skips_text(flags.skips)},
      {"--lease", fmt::format("{}", flags.cluster.lease_seconds)},
      {"--record-fields", absl::StrJoin(flags.record.fields, ",")},
      {"--record-every", std::to_string(flags.record.every)},
      {"--record-table", flags.record.table ? "true" : "false"}};
  values.insert(flags.keep.flags.begin(), flags.keep.flags.end());
  return cluster::Fingerprint::of(context.game, flags.keep.build, std::move(values));
}

double allowed_tick_seconds(const RunContext& context) {
  // Flat out, more workers pay for as long as each has this much to do between two exchanges.
  constexpr double flat_out = 0.01;
  return context.flags.ticks ? flat_out : 1 / context.game.definition().world.tick_hz;
}

std::string describe_joining(const nats::NatsAddress& address, const ClusterFlags& flags) {
  std::string text = "joining " + address.text();
  if (!flags.layer.empty())
    return text +
           fmt::format(" for the layer '{}', which runs once there is a worker for the rest", flags.layer);
  if (flags.expected_workers > 1)
    text += fmt::format(", which starts once it has {} workers", flags.expected_workers);
  return text;
}

std::optional<cluster::Outcome> coordinate(RunContext& context, cluster::Coordinator& coordinator) {
  ClusterDriver driver{context, coordinator};
  return Runner{context, driver}.run();
}

std::optional<cluster::Outcome> run_on_nats(RunContext& context, const LaunchInfo* launch) {
  const EngineFlags& flags = context.flags;
  const nats::NatsAddress address = nats::parse_nats_address(flags.cluster.address);
  // Going back may need an old snapshot.
  const bool may_prune = flags.keep.file.empty() && !flags.keep.resume_before;
  const cluster::NodeOptions options{
      .world = address.world,
      .id = unique_id(),
      .label = label_of_this_process(),
      .layer = pinned_layer(context),
      .fingerprint = fingerprint_of(context),
      .run = context.run_options(),
      .in_file = !flags.keep.file.empty(),
      .lease = from_seconds(flags.cluster.lease_seconds),
      .max_outage = from_seconds(flags.cluster.patience_seconds),
      .expected_workers = flags.cluster.expected_workers,
      .tick_seconds = allowed_tick_seconds(context),
      .after_epoch = launch != nullptr ? std::optional{launch->after_epoch} : std::nullopt,
      .started = launch != nullptr && launch->started,
      .autoscaler = launch != nullptr ? launch->autoscaler : cluster::Autoscaler{},
      .launcher = launch != nullptr ? launch->launcher : 0,
      .retention = may_prune ? std::optional{flags.keep} : std::nullopt,
      .gateway_link =
          serves_clients(flags, context.game) ? server::remote_gateway_links(context.game) : nullptr,
      .leaving = [&] { return context.stop.received(); },
      .log = [&](std::string_view text) { context.log.info(text); }};
  const auto broker = connect_with_retries(context, address);
  if (!broker) return std::nullopt;
  if (launch == nullptr) context.log.info(describe_joining(address, flags.cluster));
  const auto inspector_connection = context.connect_inspector(*broker, address.world);
  const cluster::CoordinatorLoop lead = [&](cluster::Coordinator& coordinator) {
    const inspector::RelayedQueue relayed_requests{*broker, address.world, 0,
                                                   context.inspector_state.request_queue};
    return coordinate(context, coordinator);
  };
  auto outcome = flags.cluster.is_gateway
                     ? server::run_gateway_process(*context.open_gateway_runner(), options, *broker)
                     : cluster::run_node(context.game, options, *broker, system_clock(), lead);
  if (!outcome) context.log.info("left the cluster");
  return outcome;
}

}  // namespace

std::uint32_t pinned_layer(const RunContext& context) {
  const std::string& name = context.flags.cluster.layer;
  if (name.empty()) return 0;
  const auto& layers = context.game.definition().layers;
  const auto found = std::ranges::find(layers, name, &detail::LayerDefinition::name);
  if (found == layers.end()) throw InputError{fmt::format("--role: the game has no layer '{}'", name)};
  return static_cast<std::uint32_t>(found - layers.begin()) + 1;
}

void report_outcome(const cluster::Outcome& outcome, Log& log, const ReportFile& report_file) {
  log.write_summary(outcome.summary);
  if (!outcome.report.empty()) report_file.write(outcome.report);
  outcome.raise();
}

std::string retry_notice(const nats::Unavailable& why, const ClusterFlags& flags) {
  return fmt::format("{}; trying for {:g} s (--nats-patience)", why.what(), flags.patience_seconds);
}

std::unique_ptr<nats::Broker> connect_with_retries(RunContext& context, const nats::NatsAddress& address) {
  const ClusterFlags& flags = context.flags.cluster;
  const Instant deadline = system_clock().now() + from_seconds(flags.patience_seconds);
  const auto log = [&context](std::string_view text) { context.log.warn(text); };
  for (bool is_first = true;; is_first = false) {
    try {
      return nats::connect_nats(address, flags.nats, log);
    } catch (const nats::Unavailable& error) {
      if (context.stop.received()) return nullptr;
      if (system_clock().now() > deadline) throw;
      if (is_first) context.log.warn(retry_notice(error, flags));
      system_clock().sleep_for(std::chrono::milliseconds{200});
    }
  }
}

cluster::Outcome join_cluster(RunContext& context) {
  return run_on_nats(context, nullptr).value_or(drained_outcome());
}

void work_for_launcher(RunContext& context, const LaunchInfo& launch) {
  // It is not in the terminal's foreground, where `stty tostop` would stop it at its first line.
  std::signal(SIGTTOU, SIG_IGN);
  run_on_nats(context, &launch);
}

void adjust_to_mpirun(EngineFlags& flags) {
  // mpirun binds a rank to a whole socket or to nothing, so ranks share the cores that each of them sees.
  const int neighbours = std::max(1, mpirun_number("OMPI_COMM_WORLD_LOCAL_SIZE"));
  const auto share = within_cpu_quota(static_cast<int>(std::thread::hardware_concurrency())) / neighbours;
  if (flags.run.threads == 0)
    flags.run.threads = std::clamp(share, 1, std::min(Executor::cores(), max_threads));
}

void warn_of_lone_ranks(Log& log) {
  if (mpirun_number("OMPI_COMM_WORLD_SIZE") > 1)
    log.warn("without --cluster mpi, each process that mpirun has started runs a world of its own");
}

void run_on_mpi(RunContext& context, const ReportFile& report_file) {
  const cluster::MpiOptions options{fingerprint_of(context), context.run_options(),
                                    allowed_tick_seconds(context), [&] { return context.stop.received(); }};
  const auto wire = cluster::open_mpi();
  cluster::Outcome outcome;
  try {
    outcome = cluster::run_mpi_node(context.game, options, *wire, [&](cluster::Coordinator& coordinator) {
      return coordinate(context, coordinator);
    });
  } catch (const std::exception& error) {
    context.log.warn(fmt::format("rank {} has failed: {}", wire->self(), error.what()));
    wire->abort(1);
  }
  // The others exit with 0, or mpirun would kill this one before it has said what happened.
  if (wire->self() == 0) report_outcome(outcome, context.log, report_file);
}

}  // namespace shardless::server
