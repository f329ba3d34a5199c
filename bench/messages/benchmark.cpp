#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {
namespace {

Case engine(std::string name, int entities, int ticks, bool areas) {
  return {std::move(name),
          {"bench_messages", "--entities", std::to_string(entities), areas ? "--areas" : "--areas=false",
           "--ticks", std::to_string(ticks), "--threads", "1", "--report", "-"}};
}

Case baseline(const std::string& tree_of, int entities, int ticks) {
  return {tree_of, {"messages_baseline", tree_of, std::to_string(entities), std::to_string(ticks)}};
}

/// Times compare only if every program did the work.
void check(const Reports& reports, const std::string& name, const std::string& field, double expected) {
  for (const double seen : reports.series(name, "/result/" + field).values) {
    if (seen != expected)
      throw std::runtime_error{fmt::format("{} gave {} {}, not {}", name, field, seen, expected)};
  }
}

}  // namespace

Outcome messages(const Options& options) {
  const int many = options.quick ? 5'000 : 100'000;
  const int few = many / 10;
  const int ticks = options.quick ? 5 : 100;
  const Reports reports = measure({engine("few", few, ticks, false), engine("many", many, ticks, false),
                                   engine("few_areas", few, ticks, true), engine("areas", many, ticks, true),
                                   baseline("entities", many, ticks), baseline("messages", many, ticks)},
                                  options);
  check(reports, "few", "deliveries", few * (ticks - 1.0));
  check(reports, "many", "deliveries", many * (ticks - 1.0));
  for (const std::string field : {"deliveries", "checksum"}) {
    for (const std::string tree_of : {"entities", "messages"})
      check(reports, tree_of, field, reports.series("areas", "/result/" + field).median());
  }

  const auto ms = [&](const char* name) { return reports.series(name, "/ms_per_tick"); };
  const Series rtree = ms(ms("entities").median() < ms("messages").median() ? "entities" : "messages");
  const double receivers = reports.series("areas", "/result/deliveries").median() / few / (ticks - 1);
  return {.title = fmt::format("{} walking entities, ticks 1 to {}, 1 thread, {:.1f} entities in each area",
                               many, ticks, receivers),
          .figures = {
              {fmt::format("{} messages by id", few), "ms/tick", ms("few")},
              {fmt::format("{} messages by id", many), "ms/tick", ms("many")},
              {"by id: ten times the work", "x time", ms("many") / ms("few"), at_most(15)},
              {fmt::format("{} area messages", few / 10), "ms/tick", ms("few_areas")},
              {fmt::format("{} area messages", few), "ms/tick", ms("areas")},
              {"areas: ten times the work", "x time", ms("areas") / ms("few_areas"), at_most(15)},
              {"rtree of entities", "ms/tick", ms("entities")},
              {"rtree of messages", "ms/tick", ms("messages")},
              {"speed of area messages", "x faster rtree", rtree / ms("areas"), at_least(3)},
          }};
}

}  // namespace bench
