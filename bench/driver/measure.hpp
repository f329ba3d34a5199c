#pragma once

#include <map>
#include <string>

#include "driver/series.hpp"

namespace bench {

struct Options {
  /// The folder of the programs to run.
  std::string programs;
  int rounds = 5;
  /// Small sizes that show only that everything runs.
  bool quick = false;
};

/// A program and its arguments. It prints one JSON object on standard output.
struct Case {
  std::string name;
  std::vector<std::string> command;
};

/// What each case printed in each round. Fields are named by JSON pointer, such as `/result/population`.
struct Reports {
  std::map<std::string, std::vector<std::string>> printed;

  Series series(const std::string& name, const std::string& field) const;
  /// From the first round.
  std::string text(const std::string& name, const std::string& field) const;
};

/// Runs every case once in each round. Throws, with what the program said, if one fails.
Reports measure(const std::vector<Case>& cases, const Options& options);

}  // namespace bench
