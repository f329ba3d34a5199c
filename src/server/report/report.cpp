#include "server/report/report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "base/process/this_process.hpp"
#include "gateway/statistics_fields.hpp"
#include "world/query/gauges.hpp"

namespace shardless::server {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value) { return std::round(value * 1e4) / 1e4; }

Json json_of(const Result::Entries& entries) {
  Json object = Json::object();
  for (const Result::Entry& entry : entries) {
    object[entry.key] = std::visit(
        []<class Value>(const Value& value) -> Json {
          if constexpr (std::same_as<Value, Result::Entries>) {
            return json_of(value);
          } else {
            return value;
          }
        },
        entry.value);
  }
  return object;
}

Json json_of(const GatewayStatistics& counts) {
  Json object;
  gateway::each_field(counts, [&](const gateway::StatisticsField& field, const auto& value) {
    if (field.is_in_run_report) object[field.key] = value;
  });
  return object;
}

std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

void RunTotals::add(const TickStatistics& statistics) { add_statistics(counts, statistics); }

Report make_report(const World& world, const RunTotals& totals, const Result& game_flags,
                   const Result& result) {
  const RunOptions& options = world.options();
  const std::string hash = world.state_hash();
  const double memory = static_cast<double>(peak_resident_bytes()) / (1U << 20U);
  // Listing them throws if two share an id, which nothing else in a run need have noticed.
  const std::size_t entities = world.entities().size();
  Json json{
      {"ticks", world.tick()},
      {"stopped_by", std::array{"ticks", "signal", "game"}.at(static_cast<std::size_t>(totals.stopped_by))},
      {"seed", options.seed},
      {"flags", json_of(game_flags.entries())},
      {"entities", entities},
      {"cells", world.statistics().cells},
      {"workers", options.workers},
      {"workers_wanted", totals.workers_wanted.value_or(options.workers)},
      {"threads", options.threads},
      {"simd", to_string(options.simd)},
      {"handovers", totals.counts.handovers},
      {"splits", totals.counts.splits},
      {"merges", totals.counts.merges},
      {"faults", totals.faults},
      {"batches", totals.counts.batches},
      {"batch_bytes", totals.counts.batch_bytes},
      {"state_hash", hash},
      {"ms_per_tick", rounded(totals.times.mean_ms())},
      {"tick_median_ms", rounded(totals.times.quantile_ms(0.5))},
      {"tick_p99_ms", rounded(totals.times.quantile_ms(0.99))},
      {"layer_wait_ms", rounded(totals.layer_wait_ms)},
      {"peak_rss_mb", rounded(memory)},
      {"result", json_of(result.entries())},
  };
  if (totals.gateway) json["gateway"] = json_of(*totals.gateway);

  std::string summary = fmt::format(
      "{} tick {}: entities {}, cells {} (splits {}, merges {}, handovers {})\n"
      "{:.3f} ms/tick (p99 {:.3f}), {}threads {}, simd {}, peak memory {:.0f} MiB\n"
      "state hash {}\n",
      std::array{"reached", "stopped at", "ended at"}.at(static_cast<std::size_t>(totals.stopped_by)),
      world.tick(), world.size(), world.statistics().cells, totals.counts.splits, totals.counts.merges,
      totals.counts.handovers, totals.times.mean_ms(), totals.times.quantile_ms(0.99),
      totals.workers_wanted ? fmt::format("workers {}, ", options.workers) : "", options.threads,
      to_string(options.simd), memory, hash);
  if (!result.entries().empty()) summary += fmt::format("result {}\n", text_of(json.at("result"), -1));
  return {.json = text_of(json, 2) + "\n", .summary = summary};
}

}  // namespace shardless::server
