#pragma once

#include <memory>
#include <string>

#include "server/report/progress.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name
}

namespace shardless::server {

/// The text with its control characters escaped, so that it stays one line and cannot steer a terminal.
std::string one_line(std::string_view text);

enum class LogFormat : std::uint8_t { text, json };

/// One line of a log in JSON, with its line end.
std::string json_record(std::string_view level, std::string_view program, std::string_view text);

/// Time-stamped lines on standard error, from any thread.
class Log {
 public:
  Log(std::string program, LogFormat format, Progress& progress);

  void info(std::string_view text);
  void warn(std::string_view text);
  /// Whole lines that the engine has written for the end of a run. As text they get no stamp.
  void write_summary(const std::string& lines);

 private:
  void write(bool is_warning, std::string_view text);

  LogFormat format_;
  std::shared_ptr<spdlog::logger> logger_;
  Progress* progress_;
};

}  // namespace shardless::server
