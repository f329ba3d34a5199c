#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {
namespace {

/// The share of its baseline that the gateway is to reach in the crowd and the plaza.
constexpr double share_of_baseline = 0.6;

Case crowd_case(const std::string& scene, int clients, const std::string& net, const Options& options) {
  const std::string full_length = net == "udp" ? "10" : "4";
  return {scene,
          {"bench_crowd", "--scene", scene, "--clients", std::to_string(clients), "--net", net, "--seconds",
           options.quick ? "0.5" : full_length}};
}

Series crowd_result(const Reports& reports, const std::string& scene, const std::string& field) {
  return reports.series(scene, "/result/" + field);
}

/// What shows that the gateway has done all the work of the scene.
void add_verdict(const Reports& reports, const std::string& scene, Outcome& outcome) {
  const Series updates = crowd_result(reports, scene, "updates_per_client_second");
  const Series due = crowd_result(reports, scene, "updates_due_per_client_second");
  outcome.figures.insert(
      outcome.figures.end(),
      {{scene + ": updates", "per client-second", updates},
       {scene + ": updates against those due", "%", updates / due * 100, at_least(95)},
       {scene + ": states on time", "%", crowd_result(reports, scene, "states_on_time") * 100, at_least(95)},
       {scene + ": mismatches", "states", crowd_result(reports, scene, "mismatches"), at_most(0)}});
}

}  // namespace

Outcome crowd(const Options& options) {
  const int clients = options.quick ? 100 : 10'000;
  const std::vector<std::string> with_baselines{"plaza", "crowd"};
  const std::vector<std::string> others{"nearest", "cone", "parts"};
  std::vector<Case> cases;
  for (const std::string& scene : with_baselines) {
    cases.push_back({scene + "-baseline", {"crowd_baseline", scene, std::to_string(clients), "120"}});
    cases.push_back(crowd_case(scene, clients, "memory", options));
  }
  for (const std::string& scene : others) cases.push_back(crowd_case(scene, clients, "memory", options));
  const Reports reports = measure(cases, options);

  const auto speed_of = [&](const std::string& scene) {
    return crowd_result(reports, scene, "updates_per_gateway_cpu_second") * 1e-6;
  };
  const auto baseline_of = [&](const std::string& scene) {
    return reports.series(scene + "-baseline", "/updates_per_cpu_second") * 1e-6;
  };
  const std::string speed_unit = "million updates/CPU-s";
  Outcome outcome{fmt::format("{} clients in memory, at 100 ms round trip and 1% loss", clients), {}};
  for (const std::string& scene : with_baselines) {
    outcome.figures.insert(outcome.figures.end(),
                           {{scene + ": baseline", speed_unit, baseline_of(scene)},
                            {scene + ": the baseline's updates", "per client-second",
                             reports.series(scene + "-baseline", "/updates_per_client_second")},
                            {scene + ": gateway", speed_unit, speed_of(scene)},
                            {scene + ": against the baseline", "%",
                             speed_of(scene) / baseline_of(scene) * 100, at_least(share_of_baseline * 100)},
                            {scene + ": size of an update", "bytes",
                             crowd_result(reports, scene, "bytes_per_update"), at_most(4)},
                            {scene + ": gateway memory", "KiB/client",
                             crowd_result(reports, scene, "gateway_kib_per_client"), at_most(100)}});
    add_verdict(reports, scene, outcome);
  }
  const Series crowds_target = baseline_of("crowd") * share_of_baseline;
  for (const std::string& scene : others) {
    outcome.figures.insert(outcome.figures.end(), {{scene + ": gateway", speed_unit, speed_of(scene)},
                                                   {scene + ": against the crowd's target", "%",
                                                    speed_of(scene) / crowds_target * 100, at_least(50)}});
    add_verdict(reports, scene, outcome);
  }
  return outcome;
}

Outcome udp(const Options& options) {
  const int in_crowd = options.quick ? 20 : 4000;
  const int in_plaza = options.quick ? 20 : 2000;
  const std::vector<Case> cases{crowd_case("crowd", in_crowd, "udp", options),
                                crowd_case("plaza", in_plaza, "udp", options)};
  const Reports reports = measure(cases, options);
  Outcome outcome{
      fmt::format("a crowd of {} and a plaza of {} over UDP, with their bots", in_crowd, in_plaza), {}};
  for (const auto& [scene, command] : cases) {
    outcome.figures.insert(
        outcome.figures.end(),
        {{scene + ": tick rate", "Hz", crowd_result(reports, scene, "ticks_per_second"), at_least(29.9)},
         {scene + ": the bots' rate", "Hz", crowd_result(reports, scene, "bot_rounds_per_second"),
          at_least(29.9)},
         {scene + ": ticks on time", "%", crowd_result(reports, scene, "ticks_on_time") * 100}});
    add_verdict(reports, scene, outcome);
  }
  return outcome;
}

}  // namespace bench
