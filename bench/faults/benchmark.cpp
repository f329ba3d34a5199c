#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome faults(const Options& options) {
  const std::string few = options.quick ? "1000" : "10000";
  const std::string many = few + "0";
  // One cell is the worst case: all faults are in the cell that runs again.
  const Reports reports =
      measure({{"few", {"bench_faults", few, "1"}}, {"many", {"bench_faults", many, "1"}}}, options);
  Outcome outcome{fmt::format("{} entities in one cell, of which one in 100 throws in every tick", many),
                  {{"faults in a tick", "in all", reports.series("many", "/faults")}}};
  for (const std::string loop : {"for", "each", "parallel_each", "inbox"}) {
    const Series faulty = reports.series("many", "/" + loop + "/faulty_ms");
    outcome.figures.push_back(
        {loop + ": with no fault", "ms/tick", reports.series("many", "/" + loop + "/sound_ms")});
    outcome.figures.push_back({loop + ": with faults", "ms/tick", faulty});
    outcome.figures.push_back({loop + ": ten times the size", "x the time",
                               faulty / reports.series("few", "/" + loop + "/faulty_ms"), at_most(15)});
  }
  return outcome;
}

}  // namespace bench
