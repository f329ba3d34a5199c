#include "app/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

namespace shardless::app {

std::string one_line(std::string_view text) {
  std::string line;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '\n') {
      line += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += letter;
    }
  }
  return line;
}

Log::Log(std::string program, Progress& progress)
    : logger_(std::make_shared<spdlog::logger>(std::move(program),
                                               std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>())),
      progress_(&progress) {}

void Log::info(std::string_view text) {
  progress_->clear();
  logger_->log(spdlog::level::info, spdlog::string_view_t{one_line(text)});
}

void Log::warn(std::string_view text) {
  progress_->clear();
  logger_->log(spdlog::level::warn, spdlog::string_view_t{one_line(text)});
}

}  // namespace shardless::app
