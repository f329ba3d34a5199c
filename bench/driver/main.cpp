#include <fmt/format.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <filesystem>

#include "driver/benchmarks.hpp"
#include "driver/plot.hpp"

namespace {

/// Returns whether every target was met.
bool run(const std::string& name, const bench::Options& options, const std::filesystem::path& json_folder) {
  if (!json_folder.empty()) std::filesystem::create_directories(json_folder);
  bench::Outcome outcome = bench::benchmarks().at(name)(options);
  if (options.quick) {
    for (bench::Figure& figure : outcome.figures) figure.target.reset();
  }
  print_table(name, outcome);
  if (!json_folder.empty()) {
    const std::string path = json_folder / (name + ".json");
    write_json(path, name, outcome);
    bench::plot_targets(json_folder);
    fmt::print("\nWritten to {}\n", path);
  }
  return std::ranges::none_of(outcome.figures, &bench::Figure::misses_target);
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> names;
  for (const auto& [name, function] : bench::benchmarks()) names.push_back(name);
  bench::Options options{.programs = std::filesystem::read_symlink("/proc/self/exe").parent_path()};
  std::string json_folder;
  bool check = false;

  CLI::App parser{"Runs the engine beside its baselines, in interleaved rounds."};
  parser.add_option("NAME", names, "The benchmarks to run (default: all)")->check(CLI::IsMember(names));
  parser.add_option("--rounds", options.rounds, "How often each program runs")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  parser.add_option("--json", json_folder, "A folder to write NAME.json and the plot targets.svg into")
      ->take_last();
  auto* quick = parser.add_flag("--quick", options.quick, "Small sizes, for which no target applies");
  parser.add_flag("--check", check, "Exit with 1 if a target is missed")->excludes(quick);
  try {
    parser.parse(argc, argv);
  } catch (const CLI::CallForHelp& request) {
    return parser.exit(request);
  } catch (const CLI::ParseError& error) {
    fmt::print(stderr, "run_benchmarks: {}\n", error.what());
    return 2;
  }

  bool met = true;
  for (const std::string& name : names) met = run(name, options, json_folder) && met;
  return check && !met ? 1 : 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "\nrun_benchmarks: {}\n", error.what());
  return 1;
}
