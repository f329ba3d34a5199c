#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome clients(const Options& options) {
  const std::string walkers = options.quick ? "100" : "10000";
  const std::string ticks = options.quick ? "8" : "300";
  struct Viewer {
    std::string name;
    std::string kind;
    std::optional<Target> target;
  };
  const std::vector<Viewer> viewers{{"C++", "cpp", at_most(5)},
                                    {"C", "c", at_most(5)},
                                    {"C, one entity at a time", "c-each", {}},
                                    {"JavaScript", "js", at_most(25)}};
  std::vector<Case> cases;
  cases.reserve(viewers.size());
  for (const Viewer& viewer : viewers)
    cases.push_back({viewer.name, {"watch_plaza", viewer.kind, walkers, ticks}});
  const Reports reports = measure(cases, options);

  Outcome outcome{fmt::format("One client that reads and smooths a plaza of {} walkers", walkers), {}};
  for (const auto& [name, kind, target] : viewers) {
    const Series reading = reports.series(name, "/reading") * 100;
    const Series frame = reports.series(name, "/frame");
    outcome.figures.insert(
        outcome.figures.end(),
        {{name + ": entities", "in view", reports.series(name, "/entities")},
         // The plaza's 25,300, less what is lost and what the walkers' chance positions account for.
         {name + ": changes", "per second", reports.series(name, "/changes_per_second"), at_least(24'500)},
         {name + ": frames", "per second", reports.series(name, "/frames_per_second")},
         {name + ": reading", "% of a core", reading},
         {name + ": smoothing", "ms/frame", frame * 1000},
         {name + ": both, at 60 frames a second", "% of a core", reading + (frame * (60 * 100)), target}});
  }
  return outcome;
}

}  // namespace bench
