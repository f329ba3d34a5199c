#pragma once

#include <memory>
#include <string>

#include "app/progress.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name
}

namespace shardless::app {

/// The text with its control characters escaped, so that it stays one line and cannot steer a terminal.
std::string one_line(std::string_view text);

/// Time-stamped lines on standard error, from any thread.
class Log {
 public:
  Log(std::string program, Progress& progress);

  void info(std::string_view text);
  void warn(std::string_view text);

 private:
  std::shared_ptr<spdlog::logger> logger_;
  Progress* progress_;
};

}  // namespace shardless::app
