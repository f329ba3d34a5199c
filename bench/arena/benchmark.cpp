#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome arena(const Options& options) {
  const std::string clients = options.quick ? "10" : "200";
  const std::string ai = options.quick ? "100" : "2000";
  const Reports reports = measure(
      {{"match", {"bench_arena", "--clients", clients, "--ai", ai, "--seconds", options.quick ? "2" : "20"}}},
      options);
  const auto result = [&](const std::string& field) { return reports.series("match", "/result/" + field); };
  return {fmt::format("{} predicting bots over UDP, and {} AI", clients, ai),
          {{"tick rate", "Hz", result("ticks_per_second"), at_least(59.8)},
           {"ticks on time", "%", result("ticks_on_time") * 100, at_least(99)},
           {"aimed shots that hit", "%", result("aimed_shots_hit") * 100, at_least(99)},
           {"aimed shots not fired", "%", result("shots_refused") / result("aimed_shots") * 100},
           {"inputs guessed", "%", result("inputs_guessed") * 100, at_most(0.5)},
           {"updates", "per client-second", result("updates_per_client_second")},
           {"server", "cores", result("server_cores")},
           {"bots", "cores", result("bot_cores")}}};
}

}  // namespace bench
