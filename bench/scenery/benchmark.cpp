#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome scenery(const Options& options) {
  const std::string movers = options.quick ? "100" : "10000";
  const std::string trees = options.quick ? "100000" : "10000000";
  const Reports reports = measure({{"both", {"bench_scenery", movers, trees}}}, options);
  const Series alone = reports.series("both", "/alone_ms");
  const Series among = reports.series("both", "/among_ms");
  return {fmt::format("{} movers among {} entities that no system touches, ticks 1 to 1000", movers, trees),
          {{"entities", "in all", reports.series("both", "/entities")},
           {"movers alone", "us/tick", alone * 1000},
           {"among the others", "us/tick", among * 1000},
           {"cost among the others", "x alone", among / alone, at_most(3)}}};
}

}  // namespace bench
