#include <fmt/format.h>

#include "driver/benchmarks.hpp"

namespace bench {

Outcome spaces(const Options& options) {
  const int entities = options.quick ? 2'000 : 100'000;
  const auto run = [&](std::string name, int count) {
    return Case{std::move(name),
                {"bench_spaces", std::to_string(count), std::to_string(entities / std::max(count, 1)),
                 options.quick ? "5" : "50"}};
  };
  const Reports reports =
      measure({run("open", 0), run("one", 1), run("100", entities / 100), run("10", entities / 10)}, options);
  const auto ns = [&](const char* name) { return reports.series(name, "/ns"); };
  return {.title = fmt::format("{} entities on one thread", entities),
          .figures = {
              {"the open world", "ns/entity", ns("open")},
              {"one space", "x open world", ns("one") / ns("open")},
              {"spaces of 100", "x open world", ns("100") / ns("open"), at_most(1.5)},
              {"spaces of 10", "x open world", ns("10") / ns("open")},
              {"spaces of 100: shouts heard", "x open world",
               reports.series("100", "/work") / reports.series("open", "/work")},
          }};
}

}  // namespace bench
