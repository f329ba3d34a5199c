#include <fmt/format.h>

#include <span>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome recording(const Options& options) {
  const std::string agents = options.quick ? "2000" : "200000";
  std::vector<Case> cases;
  for (const char* name : {"plain", "long.csv", "long.csv.zst", "table.csv", "table.csv.gz", "table.csv.zst"})
    cases.push_back({name, {"bench_features", name, agents, "20"}});
  const Reports reports = measure(cases, options);

  Outcome outcome{fmt::format("5 fields of {} agents, 21 times", agents),
                  {{"a tick with no recording", "ms", reports.series("plain", "/seconds") * 1e3}}};
  for (const Case& one : std::span{cases}.subspan(1)) {
    const auto series = [&](const char* field) { return reports.series(one.name, field); };
    const auto target = [&](double bound) {
      return one.name == "table.csv.zst" ? std::optional{at_most(bound)} : std::nullopt;
    };
    outcome.figures.insert(outcome.figures.end(),
                           {{one.name + ": CPU time", "s", series("/seconds"), target(1.5)},
                            {one.name + ": file", "MB", series("/file_bytes") * 1e-6, target(150)},
                            {one.name + ": peak memory", "MB", series("/peak_bytes") * 1e-6, target(150)},
                            {one.name + ": a tick's own thread", "ms", series("/tick_seconds") * 1e3}});
  }
  return outcome;
}

}  // namespace bench
