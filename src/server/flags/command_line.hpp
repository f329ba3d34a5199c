#pragma once

#include <shardless/app/program.hpp>

#include <optional>

#include "server/flags/settings.hpp"

namespace shardless::server {

struct CommandLine {
  GivenValues given;
  /// The text to print, if it was asked for.
  std::optional<std::string> help;
};

/// Splits the arguments among `settings`, which start with the program's own. It assigns nothing.
CommandLine read_command_line(const detail::ProgramDefinition& program, const std::vector<Setting>& settings,
                              int argc, const char* const* argv);

}  // namespace shardless::server
