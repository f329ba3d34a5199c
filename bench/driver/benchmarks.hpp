#pragma once

#include "driver/measure.hpp"
#include "driver/outcome.hpp"

namespace bench {

// To add a benchmark, define its function in bench/NAME/benchmark.cpp and name it here.
Outcome arena(const Options& options);
Outcome clients(const Options& options);
Outcome cluster(const Options& options);
Outcome crowd(const Options& options);
Outcome ecs(const Options& options);
Outcome evenness(const Options& options);
Outcome everyday(const Options& options);
Outcome faults(const Options& options);
Outcome features(const Options& options);
Outcome flock(const Options& options);
Outcome growth(const Options& options);
Outcome inspector(const Options& options);
Outcome layers(const Options& options);
Outcome melt(const Options& options);
Outcome messages(const Options& options);
Outcome recording(const Options& options);
Outcome scenery(const Options& options);
Outcome snapshot(const Options& options);
Outcome spaces(const Options& options);
Outcome traffic(const Options& options);
Outcome udp(const Options& options);

inline std::map<std::string, Outcome (*)(const Options&)> benchmarks() {
  return {{"arena", arena},         {"clients", clients}, {"cluster", cluster},
          {"crowd", crowd},         {"ecs", ecs},         {"evenness", evenness},
          {"everyday", everyday},   {"faults", faults},   {"features", features},
          {"flock", flock},         {"growth", growth},   {"inspector", inspector},
          {"layers", layers},       {"melt", melt},       {"messages", messages},
          {"recording", recording}, {"scenery", scenery}, {"snapshot", snapshot},
          {"spaces", spaces},       {"traffic", traffic}, {"udp", udp}};
}

}  // namespace bench
