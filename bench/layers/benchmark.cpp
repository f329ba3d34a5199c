#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome layers(const Options& options) {
  const int runs = options.quick ? 2 : 25;
  const std::string ticks = std::to_string(12 * runs);
  const Reports reports = measure(
      {{"base", {"bench_layers", "base", ticks}}, {"layer", {"bench_layers", "layer", ticks}}}, options);
  for (const char* name : {"base", "layer"}) {
    if (reports.series(name, "/thoughts").min() != runs)
      throw std::runtime_error{fmt::format("the walkers did not think {} times in {}", runs, name)};
  }
  return {
      .title = fmt::format("10000 walkers at 60 Hz for {} ticks, thinking for 100 ms in every 12th", ticks),
      .figures = {
          {"without a layer: late ticks", "ticks", reports.series("base", "/late_ticks")},
          {"without a layer: longest tick", "ms", reports.series("base", "/longest_tick_ms")},
          {"with a layer: late ticks", "ticks", reports.series("layer", "/late_ticks"), at_most(0)},
          {"with a layer: longest tick", "ms", reports.series("layer", "/longest_tick_ms")},
          {"with a layer: waited for it", "ms", reports.series("layer", "/layer_wait_ms")},
      }};
}

}  // namespace bench
