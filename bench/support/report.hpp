#pragma once

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

#include "server/flags/command_line.hpp"

namespace bench {

using namespace shardless;

/// The flags of a benchmark that is no game of its own, and the JSON that it ends with.
class Reporter {
 public:
  /// Returns false if it has only printed the help.
  bool read_flags(detail::ProgramDefinition program, int argc, const char* const* argv) {
    program.settings.push_back(detail::text_setting(
        "--report", path_, "Where the JSON goes; - is standard output", detail::Setting::Kind::output_file));
    const server::CommandLine line = server::read_command_line(program, program.settings, argc, argv);
    line.help ? fmt::print("{}", *line.help) : server::assign_all(program.settings, line.given);
    return !line.help;
  }

  void write(const nlohmann::ordered_json& report) const {
    const std::string text = report.dump(2) + "\n";
    if (path_ == "-") return fmt::print("{}", text);
    if (!(std::ofstream{path_} << text << std::flush)) throw Error("cannot write " + path_);
  }

 private:
  std::string path_ = "-";
};

}  // namespace bench
