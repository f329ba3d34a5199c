#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome evenness(const Options& options) {
  const std::string birds = options.quick ? "4000" : "80000";
  const std::string clients = options.quick ? "20" : "2427";
  const std::string seconds = options.quick ? "0.5" : "10";
  const std::vector<Case> cases{
      {"flock, 1 thread", {"bench_snapshot", birds, "1", "1"}},
      {"flock, 2 threads", {"bench_snapshot", birds, "2", "1"}},
      {"crowd", {"bench_crowd", "--clients", clients, "--seconds", seconds, "--net", "udp", "--disturb"}}};
  const Reports reports = measure(cases, options);

  Outcome outcome{
      fmt::format("{} birds, and {} clients over UDP, with splits and a snapshot", birds, clients), {}};
  for (const Case& one : cases) {
    const Series median = reports.series(one.name, "/tick_median_ms");
    outcome.figures.insert(
        outcome.figures.end(),
        {{one.name + ": splits", "cells", reports.series(one.name, "/splits"), at_least(1)},
         {one.name + ": median tick", "ms", median},
         {one.name + ": 99th percentile", "x median", reports.series(one.name, "/tick_p99_ms") / median,
          at_most(1.5)},
         {one.name + ": longest tick", "x median", reports.series(one.name, "/tick_max_ms") / median}});
  }
  return outcome;
}

}  // namespace bench
