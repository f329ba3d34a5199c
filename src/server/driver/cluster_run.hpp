#pragma once

#include "server/driver/runner.hpp"
#include "server/flags/output_files.hpp"
#include "server/launcher/launch_info.hpp"

namespace shardless::server {

/// Prints the summary, writes the report, and throws if the run has failed.
void report_outcome(const cluster::Outcome& outcome, Log& log, const ReportFile& report_file);

/// Of a process that has left a cluster, whose world goes on.
inline cluster::Outcome drained_outcome() { return {.report = "{\n  \"stopped_by\": \"drain\"\n}\n"}; }

/// The number of the layer that `--role` names, or 0. Throws `InputError` if the game has no such layer.
std::uint32_t pinned_layer(const RunContext& context);

/// For the log.
std::string retry_notice(const nats::Unavailable& why, const ClusterFlags& flags);

/// Waits for a server that is not up yet, for as long as the flags say. Null if a stop is asked for first.
std::unique_ptr<nats::Broker> connect_with_retries(RunContext& context, const nats::NatsAddress& address);

/// Works in the cluster on NATS until its run ends, or this process has left it.
cluster::Outcome join_cluster(RunContext& context);
/// The same, but it leaves the outcome to the launcher.
void work_for_launcher(RunContext& context, const LaunchInfo& launch);

/// Makes `--threads auto` this rank's share of the machine.
void adjust_to_mpirun(EngineFlags& flags);
void warn_of_lone_ranks(Log& log);

/// Rank 0 concludes.
void run_on_mpi(RunContext& context, const ReportFile& report_file);

}  // namespace shardless::server
