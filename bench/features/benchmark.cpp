#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome features(const Options& options) {
  const std::vector<std::string> in_ticks{"messages", "requests", "topics",     "areas", "timers",
                                          "events",   "layers",   "attachment", "hooks",
#ifdef WITH_ENTT
                                          "entt",
#endif
                                          "globals"};
  // Whole runs of the layer, which has one in four ticks.
  const auto sizes = options.quick ? std::map<int, int>{{100, 20}, {2000, 8}}
                                   : std::map<int, int>{{100, 10'000}, {100'000, 40}, {1'000'000, 8}};
  Outcome outcome{"what each feature adds to a tick of walkers, in CPU time for each entity", {}};
  for (const auto& size : sizes) {
    std::vector<Case> cases;
    const auto add_case = [&](const std::string& name) {
      cases.push_back(
          {name, {"bench_features", name, std::to_string(size.first), std::to_string(size.second)}});
    };
    for (const char* name : {"plain", "hash", "export"}) add_case(name);
    std::ranges::for_each(in_ticks, add_case);
    const Reports reports = measure(cases, options);

    const Series plain = reports.series("plain", "/seconds");
    const double to_ns_each = 1e9 / size.first;
    const auto add_figures = [&](const std::string& name, const Series& added) {
      outcome.figures.push_back({fmt::format("{}: {}", size.first, name), "ns", added * to_ns_each});
      outcome.figures.push_back(
          {fmt::format("{}: {}, in plain ticks", size.first, name), "ticks", added / plain});
    };
    outcome.figures.push_back({fmt::format("{}: a plain tick", size.first), "ns", plain * to_ns_each});
    for (const std::string& name : in_ticks) add_figures(name, reports.series(name, "/seconds") - plain);
    add_figures("hash", reports.series("hash", "/seconds"));
    add_figures("export", reports.series("export", "/seconds"));
    add_figures("import", reports.series("export", "/import_seconds"));
  }
  return outcome;
}

}  // namespace bench
