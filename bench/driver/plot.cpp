#include "driver/plot.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <set>

#include "driver/series.hpp"

namespace bench {
namespace {

struct Bar {
  std::string label;
  /// 1 is the target, and more is better.
  Series scores;
};

void add_bars(const nlohmann::json& results, std::vector<Bar>& bars) {
  for (const nlohmann::json& figure : results.at("figures")) {
    const bool is_minimum = figure.contains("at_least");
    const double bound = figure.value(is_minimum ? "at_least" : "at_most", 0.0);
    if (bound == 0) continue;
    Bar& bar = bars.emplace_back(
        Bar{fmt::format("{}: {}, {:.3g} {}", results.at("benchmark").get<std::string>(),
                        figure.at("name").get<std::string>(), figure.at("median").get<double>(),
                        figure.at("unit").get<std::string>()),
            {figure.at("rounds").get<std::vector<double>>()}});
    for (double& value : bar.scores.values) value = is_minimum ? value / bound : bound / value;
  }
}

std::string svg_of(const std::vector<Bar>& bars) {
  constexpr double left = 430;
  constexpr double target = left + 170;
  constexpr std::size_t line = 18;
  const auto x_of = [](double score) { return left + ((target - left) * std::min(score, 2.0)); };
  const std::size_t height = line * (bars.size() + 2);
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" font-family="sans-serif" font-size="12">
<rect width="{0}" height="{1}" fill="white"/><text x="{2}" y="14" text-anchor="middle">target; longer is better</text>
)",
      x_of(2) + line, height, target);
  for (std::size_t y = line + 4; const auto& [label, scores] : bars) {
    svg += fmt::format(
        R"(<text x="{}" y="{}" text-anchor="end">{}</text><rect x="{}" y="{}" width="{:.0f}" height="12" fill="{}"/>)"
        R"(<path d="M{:.0f} {}H{:.0f}" stroke="black"/>)"
        "\n",
        left - 6, y + 10, absl::StrReplaceAll(label, {{"&", "&amp;"}, {"<", "&lt;"}}), left, y,
        x_of(scores.median()) - left, scores.median() >= 1 ? "#6aa9d8" : "#e8913a", x_of(scores.min()), y + 6,
        x_of(scores.max()));
    y += line;
  }
  return svg + fmt::format(R"(<path d="M{} {}V{}" stroke="black" stroke-dasharray="3"/></svg>)"
                           "\n",
                           target, line, height - 8);
}

}  // namespace

void plot_targets(const std::filesystem::path& folder) {
  std::vector<Bar> bars;
  for (const auto& path : std::set<std::filesystem::path>{std::filesystem::directory_iterator{folder}, {}}) {
    if (path.extension() != ".json") continue;
    const auto results = nlohmann::json::parse(std::ifstream{path}, nullptr, false);
    if (results.contains("figures")) add_bars(results, bars);
  }
  if (bars.empty()) return;
  const std::string path = folder / "targets.svg";
  if (!(std::ofstream{path} << svg_of(bars) << std::flush)) throw std::runtime_error{"cannot write " + path};
}

}  // namespace bench
