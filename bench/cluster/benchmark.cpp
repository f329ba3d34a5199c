#include <fmt/format.h>

#include <cmath>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome cluster(const Options& options) {
  const int birds = options.quick ? 20'000 : 1'000'000;
  const std::string ticks = options.quick ? "5" : "100";
  const auto with_flock = [&](std::vector<std::string> command, const std::vector<std::string>& flags) {
    command.insert(command.end(),
                   {"--birds", std::to_string(birds), "--side", fmt::to_string(std::sqrt(2.0 * birds)),
                    "--ticks", ticks, "--threads", "1", "--report", "-"});
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
  };
  const Reports reports =
      measure({{"one", with_flock({"flock"}, {})},
               {"nats", with_flock({"flock"}, {"--workers", "2"})},
               {"mpi", with_flock({"two_ranks", options.programs + "/flock"}, {"--cluster", "mpi"})}},
              options);
  const std::string hash = reports.text("one", "/state_hash");
  for (const auto& [name, printed] : reports.printed) {
    for (const std::string& report : printed) {
      if (report.find(hash) == std::string::npos)
        throw std::runtime_error{fmt::format("{} did not end on the hash {}:\n{}", name, hash, report)};
    }
    if (name != "one" && reports.series(name, "/workers").min() != 2)
      throw std::runtime_error{fmt::format("{} did not end on two workers", name)};
  }

  std::vector<std::string> small_world{"two_deaths", options.programs + "/flock", "--birds", "500"};
  if (options.quick) small_world.insert(small_world.end(), {"--lease", "0.5"});
  const Reports deaths = measure({{"deaths", small_world}}, options);
  const auto pause = [&](const char* field) { return deaths.series("deaths", field) * 0.001; };

  const auto ms = [&](const char* name) { return reports.series(name, "/ms_per_tick"); };
  return {.title = fmt::format("{} birds, ticks 1 to {}, one thread a worker; every run ended on the hash {}",
                               birds, ticks, hash),
          .figures = {
              {"1 worker", "ms/tick", ms("one")},
              {"2 workers, NATS", "ms/tick", ms("nats")},
              {"2 workers, MPI", "ms/tick", ms("mpi")},
              {"speed of 2 workers, NATS", "x 1 worker", ms("one") / ms("nats"), at_least(1.5)},
              {"speed of 2 workers, MPI", "x 1 worker", ms("one") / ms("mpi"), at_least(1.7)},
              {"500 birds go on after kill -9 of a worker", "s", pause("/worker_ms"), at_most(5)},
              {"500 birds go on after kill -9 of the coordinator", "s", pause("/coordinator_ms"), at_most(5)},
          }};
}

}  // namespace bench
