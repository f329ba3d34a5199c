#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome melt(const Options& options) {
  const int side = options.quick ? 6 : 20;
  const std::string steps = "100";
  const std::string file = options.programs + "/melt.data";
  const auto engine = [&](const char* name, const char* threads) {
    return Case{name, {"melt", file, "--ticks", steps, "--threads", threads, "--report", "-"}};
  };
  // LAMMPS goes first, since it writes the file.
  const Reports reports = measure({{"lammps", {"melt_lammps", std::to_string(side), steps, file}},
                                   engine("one", "1"),
                                   engine("two", "2")},
                                  options);
  std::filesystem::remove(file);

  const auto ms = [&](const char* name) { return reports.series(name, "/ms_per_tick"); };
  const auto energy = [&](const char* name) {
    return reports.series(name, "/result/potential_energy").median();
  };
  return {
      .title = fmt::format("{} atoms, steps 1 to {}, simd {}; LAMMPS uses double precision throughout, the "
                           "engine single for pair forces and double for positions and velocities",
                           4 * side * side * side, steps, reports.text("one", "/simd")),
      .figures = {
          {"LAMMPS, 1 core", "ms/tick", ms("lammps")},
          {"engine, 1 thread", "ms/tick", ms("one")},
          {"engine, 2 threads", "ms/tick", ms("two")},
          {"speed of engine, 1 thread", "x LAMMPS", ms("lammps") / ms("one"), at_least(3)},
          {"difference in potential energy per atom", "millionths",
           Series{{std::abs(energy("one") - energy("lammps")) * 1e6}}, at_most(100)},
      }};
}

}  // namespace bench
