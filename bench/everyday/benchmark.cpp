#include <fmt/format.h>

#include <cmath>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome everyday(const Options& options) {
  // In the order of `everyday::Kind`, each with its target.
  const std::vector<std::pair<std::string, double>> games{
      {"bump", 2}, {"nearest", 2}, {"chase", 0.5}, {"bags", 1.5}};
  constexpr int usual = 100'000;
  const std::vector<int> sizes = options.quick ? std::vector{2'000} : std::vector{100, usual, 1'000'000};

  Outcome outcome{.title = "Four small games on one thread, against plain code", .figures = {}};
  for (int kind = 0; const auto& [game, target] : games) {
    for (const int size : sizes) {
      const std::string ticks = std::to_string(options.quick ? 20 : std::max(2'000'000 / size, 10));
      const auto run = [&](const char* name, const char* program) {
        return Case{name, {program, std::to_string(kind), std::to_string(size), ticks}};
      };
      const Reports reports =
          measure({run("plain", "everyday_baseline"), run("engine", "bench_everyday")}, options);
      const double expected = reports.series("plain", "/work").median();
      const double done = reports.series("engine", "/work").median();
      if (std::abs(done - expected) > 0.2 * expected)
        throw std::runtime_error{
            fmt::format("{} did {} in the engine, but {} in plain code", game, done, expected)};

      const std::string name = fmt::format("{}, {} entities", game, size);
      const Series engine = reports.series("engine", "/ns");
      outcome.figures.push_back({name, "ns/entity", engine});
      outcome.figures.push_back({name + ": speed", "x plain", reports.series("plain", "/ns") / engine,
                                 size == usual ? std::optional{at_least(target)} : std::nullopt});
    }
    ++kind;
  }
  return outcome;
}

}  // namespace bench
