#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome crowd(const Options& options) {
  const std::string in_memory = options.quick ? "100" : "10000";
  const std::string over_udp = options.quick ? "20" : "2427";
  const std::string seconds = options.quick ? "0.5" : "10";
  const Reports reports =
      measure({{"limit", {"crowd_baseline"}},
               {"memory", {"bench_crowd", "--clients", in_memory, "--seconds", seconds, "--net", "memory"}},
               {"udp", {"bench_crowd", "--clients", over_udp, "--seconds", seconds, "--net", "udp"}}},
              options);
  const auto result = [&](const char* name, const std::string& field) {
    return reports.series(name, "/result/" + field);
  };
  const Series limit = reports.series("limit", "/updates_per_second");
  const Series updates = result("memory", "updates_per_gateway_cpu_second");
  return {fmt::format("{} clients in memory, and {} over UDP", in_memory, over_udp),
          {{"updates", "per client-second", result("memory", "updates_per_client_second"), at_least(2400)},
           {"size of an update", "bytes", result("memory", "bytes_per_update"), at_most(4)},
           {"mismatches", "states", result("memory", "mismatches"), at_most(0)},
           {"gather and seal alone", "million updates/s", limit * 1e-6},
           {"gateway", "million updates/CPU-s", updates * 1e-6},
           {"gateway against that", "%", updates / limit * 100, at_least(30)},
           {"gateway memory", "KiB/client", result("memory", "gateway_kib_per_client"), at_most(100)},
           {"UDP: tick rate", "Hz", result("udp", "ticks_per_second"), at_least(29.9)},
           {"UDP: the bots' rate", "Hz", result("udp", "bot_rounds_per_second"), at_least(29.9)},
           {"UDP: updates", "per client-second", result("udp", "updates_per_client_second"), at_least(2400)},
           {"UDP: ticks on time", "%", result("udp", "ticks_on_time") * 100},
           {"UDP: mismatches", "states", result("udp", "mismatches"), at_most(0)}}};
}

}  // namespace bench
