#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome ecs(const Options& options) {
  const std::string entities = options.quick ? "20000" : "1000000";
  const Reports reports = measure({{"both", {"bench_ecs", entities}}}, options);

  struct Work {
    std::string field;
    std::string name;
    double most_against_entt = 0;
  };
  Outcome outcome{fmt::format("{} entities on one thread, beside an owning group of EnTT", entities),
                  {{"left after despawning", "entities", reports.series("both", "/left"), at_most(0)}}};
  for (const auto& [field, name, most] : {Work{"loop", "query with for", 1},
                                          {"each", "query with each", 1},
                                          {"tick", "the whole tick of that"},
                                          {"spawn", "spawn", 2},
                                          {"add", "add", 4},
                                          {"remove", "remove", 3},
                                          {"few", "add and remove for 1%"},
                                          {"half", "add and remove for half"},
                                          {"all", "add and remove for all"},
                                          {"despawn", "despawn"}}) {
    const Series engine = reports.series("both", "/" + field + "/engine_ms");
    outcome.figures.insert(
        outcome.figures.end(),
        {{name, "ms", engine},
         {name + ": time against EnTT", "x", engine / reports.series("both", "/" + field + "/entt_ms"),
          most != 0 ? std::optional{at_most(most)} : std::nullopt}});
  }
  return outcome;
}

Outcome growth(const Options& options) {
  constexpr double mebibytes = 1.0 / (1U << 20U);
  const std::string keys = options.quick ? "5000" : "500000";
  const int links = options.quick ? 400 : 40000;
  const Reports reports =
      measure({{"one key", {"bench_tally", keys, "1"}},
               {"some keys", {"bench_tally", keys, "1000"}},
               {"all keys", {"bench_tally", keys, keys}},
               {"tables", {"bench_tables", options.quick ? "100" : "2000", options.quick ? "60" : "400"}},
               {"short", {"bench_chain", std::to_string(links / 16)}},
               {"long", {"bench_chain", std::to_string(links)}}},
              options);
  const Series one_key = reports.series("one key", "/ms");
  const Series late_bytes = reports.series("tables", "/late/bytes");
  Outcome outcome{
      fmt::format("a tally with {} keys, ever new sets of components, and a chain of {} links", keys, links),
      {{"tally with one key", "ms", one_key},
       {"with 1000 keys", "x one key", reports.series("some keys", "/ms") / one_key},
       {"with a key for each entity", "x one key", reports.series("all keys", "/ms") / one_key, at_most(20)},
       {"peak memory of that", "MiB", reports.series("all keys", "/peak_bytes") * mebibytes, at_most(80)},
       {"memory with new sets", "MiB", late_bytes * mebibytes},
       {"that against tick 20", "x", late_bytes / reports.series("tables", "/early/bytes"), at_most(1.1)}}};
  for (const std::string root : {"despawned", "missing"}) {
    const Series time = reports.series("long", "/" + root + "_ms");
    // A quadratic cost would make it 16. The short chain fits in the cache, so a linear one gives more
    // than 1.
    const Series for_each_link = time / (reports.series("short", "/" + root + "_ms") * 16);
    outcome.figures.insert(outcome.figures.end(), {{"chain with a " + root + " root", "ms", time},
                                                   {root + " root: cost for each link", "x a sixteenth",
                                                    for_each_link, at_most(4)}});
  }
  return outcome;
}

}  // namespace bench
