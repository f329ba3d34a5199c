#include <fmt/format.h>

#include <cmath>

#include "driver/benchmarks.hpp"

namespace bench {
namespace {

struct Size {
  int birds;
  int ticks;

  /// Always one bird for each two square units.
  std::string side() const { return fmt::to_string(std::sqrt(2.0 * birds)); }
};

Case baseline(const std::string& kind, Size size) {
  return {kind,
          {"flock_baseline", kind, std::to_string(size.birds), size.side(), std::to_string(size.ticks)}};
}

Case lanes(std::string name, Size size, int most_lanes) {
  return {
      std::move(name),
      {"flock_lanes", std::to_string(most_lanes), std::to_string(size.birds), std::to_string(size.ticks)}};
}

bool has_avx512() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bw");
#else
  return false;
#endif
}

Case engine(std::string name, Size size, int threads, const std::string& flag = "--loop=false") {
  return {std::move(name),
          {"flock", "--birds", std::to_string(size.birds), "--side", size.side(), "--ticks",
           std::to_string(size.ticks), "--threads", std::to_string(threads), flag, "--report", "-"}};
}

/// Times compare only if every program did the same work.
void check_same_work(const std::vector<Case>& cases, const Reports& reports) {
  const double expected = reports.series("grid", "/result/mean_neighbours").median();
  for (const Case& one : cases) {
    const double seen = reports.series(one.name, "/result/mean_neighbours").median();
    if (std::abs(seen / expected - 1) > 0.05) {
      throw std::runtime_error{
          fmt::format("birds had {:.1f} neighbours in {}, but {:.1f} in grid", seen, one.name, expected)};
    }
  }
}

}  // namespace

Outcome flock(const Options& options) {
  const Size usual = options.quick ? Size{8'000, 5} : Size{80'000, 100};
  const Size large = options.quick ? Size{100'000, 5} : Size{1'000'000, 100};
  const Size huge = options.quick ? Size{200'000, 2} : Size{10'000'000, 100};
  const Size clumped{usual.birds, options.quick ? 2 : 20};
  std::vector<Case> cases{
      baseline("rtree", usual),  baseline("grid", usual), engine("loop", usual, 1, "--loop"),
      lanes("lanes", usual, 16), engine("one", usual, 1), engine("two", usual, 2),
      engine("large", large, 1), engine("huge", huge, 1)};
  if (has_avx512())
    cases.insert(cases.end(), {lanes("lanes avx2", usual, 8), engine("avx2", usual, 1, "--simd=avx2")});
  const std::vector<Case> even = cases;
  cases.insert(cases.end(),
               {engine("clump one", clumped, 1, "--clump"), engine("clump two", clumped, 2, "--clump")});
  const Reports reports = measure(cases, options);
  check_same_work(even, reports);

  const auto ms = [&](const char* name) { return reports.series(name, "/ms_per_tick"); };
  Outcome outcome{
      .title = fmt::format("{} birds, ticks 1 to {}, {:.1f} neighbours each, simd {}", usual.birds,
                           usual.ticks, reports.series("one", "/result/mean_neighbours").median(),
                           reports.text("one", "/simd")),
      .figures = {
          {"rtree", "ms/tick", ms("rtree")},
          {"grid", "ms/tick", ms("grid")},
          {"lanes", "ms/tick", ms("lanes")},
          {"engine, plain loop, 1 thread", "ms/tick", ms("loop")},
          {"engine, 1 thread", "ms/tick", ms("one")},
          {"engine, 2 threads", "ms/tick", ms("two")},
          {"speed of rtree", "x grid", ms("grid") / ms("rtree")},
          {"speed of plain loop, 1 thread", "x grid", ms("grid") / ms("loop")},
          {"speed of engine, 1 thread", "x grid", ms("grid") / ms("one")},
          {"time of engine, 1 thread", "x lanes", ms("one") / ms("lanes"), at_most(1.5)},
          {"speed of engine, 2 threads", "x 1 thread", ms("one") / ms("two"), at_least(1.8)},
          {"clump, 1 thread", "ms/tick", ms("clump one")},
          {"clump, speed of 2 threads", "x 1 thread", ms("clump one") / ms("clump two"), at_least(1.7)},
      }};
  if (has_avx512())
    outcome.figures.push_back(
        {"time of engine on AVX2", "x lanes", ms("avx2") / ms("lanes avx2"), at_most(1.5)});
  for (const auto& [name, size] : {std::pair{"large", large}, {"huge", huge}}) {
    const std::string many = fmt::format("{} birds, 1 thread", size.birds);
    outcome.figures.insert(
        outcome.figures.end(),
        {{many, "ms/tick", ms(name)},
         {many + ": cost per bird", fmt::format("x {}", usual.birds),
          ms(name) / ms("one") * (1.0 * usual.birds / size.birds), at_most(1.25)},
         {many + ": peak memory", "bytes/bird",
          reports.series(name, "/peak_rss_mb") * (1024.0 * 1024.0 / size.birds), at_most(160)}});
  }
  return outcome;
}

}  // namespace bench
