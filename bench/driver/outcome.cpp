#include "driver/outcome.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <thread>

namespace bench {
namespace {

std::string machine() {
  std::string model = "unknown CPU";
  std::ifstream cpus{"/proc/cpuinfo"};
  for (std::string line; std::getline(cpus, line);) {
    if (line.starts_with("model name")) model = line.substr(line.find(": ") + 2);
  }
  return fmt::format("{}, {} cores", model, std::thread::hardware_concurrency());
}

std::string verdict(const Figure& figure) {
  if (!figure.target) return "";
  return fmt::format("  {} {}: {}", figure.target->is_minimum ? ">=" : "<=", figure.target->bound,
                     figure.misses_target() ? "MISSED" : "met");
}

}  // namespace

void print_table(const std::string& name, const Outcome& outcome) {
  std::size_t width = 0;
  for (const Figure& figure : outcome.figures) width = std::max(width, figure.name.size());
  fmt::print("\n{}: {}\n{}\n\n", name, outcome.title, machine());
  fmt::print("{:{}}  {:>9} {:10} {:>9} {:>9}  target\n", "", width, "median", "", "min", "max");
  for (const Figure& figure : outcome.figures) {
    fmt::print("{:{}}  {:9.2f} {:10} {:9.2f} {:9.2f}{}\n", figure.name, width, figure.series.median(),
               figure.unit, figure.series.min(), figure.series.max(), verdict(figure));
  }
}

void write_json(const std::string& path, const std::string& name, const Outcome& outcome) {
  using OrderedJson = nlohmann::ordered_json;
  OrderedJson figures = OrderedJson::array();
  for (const Figure& figure : outcome.figures) {
    OrderedJson json{{"name", figure.name},
                     {"unit", figure.unit},
                     {"median", figure.series.median()},
                     {"rounds", figure.series.values}};
    if (figure.target) {
      json[figure.target->is_minimum ? "at_least" : "at_most"] = figure.target->bound;
      json["met"] = !figure.misses_target();
    }
    figures.push_back(json);
  }
  std::ofstream file{path};
  file << OrderedJson{{"benchmark", name},
                      {"title", outcome.title},
                      {"machine", machine()},
                      {"figures", figures}}
              .dump(2)
       << '\n';
  file.close();
  if (!file) throw std::runtime_error{fmt::format("cannot write {}", path)};
}

}  // namespace bench
