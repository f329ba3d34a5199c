#pragma once

#include "app/launch.hpp"
#include "app/output_files.hpp"
#include "app/runner.hpp"

namespace shardless::app {

/// Prints the summary, writes the report, and throws if the run has failed.
void conclude(const cluster::Outcome& outcome, const ReportFile& report_file);

/// Of a process that has left a cluster, whose world goes on.
inline cluster::Outcome departure() { return {.report = "{\n  \"stopped_by\": \"drain\"\n}\n"}; }

/// Waits for a server that is not up yet, for as long as the flags say.
std::unique_ptr<net::Broker> connect_patiently(Invocation& invocation, const net::NatsAddress& address);

/// Works in the cluster on NATS until its run ends, or this process has left it.
cluster::Outcome join_cluster(Invocation& invocation, const Given& given);
/// The same, but it leaves the outcome to the launcher.
void work_for_launcher(Invocation& invocation, const Given& given, const Launch& launch);

/// Rank 0 concludes.
void run_on_mpi(Invocation& invocation, const Given& given, const ReportFile& report_file);

}  // namespace shardless::app
