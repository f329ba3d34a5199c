#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome inspector(const Options& options) {
  const int birds = options.quick ? 30'000 : 1'000'000;
  const Reports reports = measure({{"flock", {"bench_inspector", std::to_string(birds), "2"}}}, options);
  const auto of = [&](const char* field) { return reports.series("flock", field); };
  return {fmt::format("{} birds on two threads", birds),
          {{"a tick with no inspector", "ms", of("/none_ms")},
           {"with a closed one", "x", of("/closed_ms") / of("/none_ms"), at_most(1.02)},
           {"with an open one", "x", of("/open_ms") / of("/none_ms"), at_most(1.05)},
           {"time spent on answers", "% of a tick", of("/answering_ms") / of("/none_ms") * 100, at_most(5)},
           {"maps", "a tick", of("/maps_per_tick")}}};
}

}  // namespace bench
