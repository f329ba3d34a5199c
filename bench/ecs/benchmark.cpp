#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome ecs(const Options& options) {
  const std::string entities = options.quick ? "20000" : "1000000";
  const Reports reports = measure({{"both", {"bench_ecs", entities}}}, options);

  Outcome outcome{fmt::format("{} entities on one thread, beside an owning group of EnTT", entities),
                  {{"left after despawning", "entities", reports.series("both", "/left"), at_most(0)}}};
  for (const auto& [field, name] : {std::pair<std::string, std::string>{"loop", "query with for"},
                                    {"each", "query with each"},
                                    {"tick", "the whole tick of that"},
                                    {"spawn", "spawn"},
                                    {"add", "add"},
                                    {"remove", "remove"},
                                    {"despawn", "despawn"}}) {
    const Series engine = reports.series("both", "/" + field + "/engine_ms");
    const bool is_query = name.starts_with("query");
    outcome.figures.insert(outcome.figures.end(), {{name, "ms", engine},
                                                   {name + ": time against EnTT", "x",
                                                    engine / reports.series("both", "/" + field + "/entt_ms"),
                                                    is_query ? std::optional{at_most(1)} : std::nullopt}});
  }
  return outcome;
}

}  // namespace bench
