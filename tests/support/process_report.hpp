#pragma once

#include <map>

#include "support/process.hpp"

namespace support {

/// A JSON object that a program wrote. Fields are named by their path, such as `result/population`, and a
/// missing one throws.
class Report {
 public:
  /// Throws unless `json` is one JSON value and nothing else.
  explicit Report(const std::string& json);

  bool has(const std::string& field) const { return fields_.contains(field); }
  /// As JSON spells it, so a string is in quotes.
  const std::string& json(const std::string& field) const;
  std::string text(const std::string& field) const;
  double number(const std::string& field) const;

 private:
  std::map<std::string, std::string> fields_;
};

/// Runs a game with `--report -`. Throws, with what it printed, if it fails.
Report report_of(const Words& command, const ProcessOptions& options = {});

}  // namespace support
