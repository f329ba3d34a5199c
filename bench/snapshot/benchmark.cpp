#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome snapshot(const Options& options) {
  const int birds = options.quick ? 10'000 : 1'000'000;
  const std::vector<Case> cases{{"1 thread", {"bench_snapshot", std::to_string(birds), "1", "0"}},
                                {"2 threads", {"bench_snapshot", std::to_string(birds), "2", "0"}}};
  const Reports reports = measure(cases, options);

  Outcome outcome{
      fmt::format("{} birds in a file", birds),
      {{"size of a snapshot", "bytes/bird", reports.series("1 thread", "/bytes") * (1.0 / birds)}}};
  for (const Case& one : cases) {
    const auto ms = [&](const char* field) { return reports.series(one.name, field); };
    outcome.figures.insert(
        outcome.figures.end(),
        {{"a tick, " + one.name, "ms", ms("/tick_ms")},
         {"pause for a snapshot, " + one.name, "ticks", ms("/pause_ms") / ms("/tick_ms"), at_most(1)},
         {"pause and slower ticks, " + one.name, "ticks", ms("/lost_ms") / ms("/tick_ms")},
         {"restore, " + one.name, "s", ms("/restore_ms") * 0.001, at_most(2)}});
  }
  return outcome;
}

}  // namespace bench
