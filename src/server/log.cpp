#include "server/log.hpp"

#include <fmt/chrono.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>
#include <unistd.h>

#include "base/json/text.hpp"

namespace shardless::server {

std::string one_line(std::string_view text) {
  std::string line;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (character == '\n') {
      line += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += character;
    }
  }
  return line;
}

std::string json_record(std::string_view level, std::string_view program, std::string_view text) {
  const auto now = std::chrono::system_clock::now();
  const auto milliseconds = now.time_since_epoch() / std::chrono::milliseconds{1} % 1000;
  return fmt::format(R"({{"time":"{:%FT%T}.{:03}Z","level":"{}","program":{},"message":{}}})"
                     "\n",
                     fmt::gmtime(now), milliseconds, level, json_text(program), json_text(text));
}

namespace {

/// spdlog writes a coloured line in pieces, between which another process of a cluster could write its own.
/// This stream holds them until spdlog flushes, which it does after each line.
std::FILE* buffered_errors() {
  static std::FILE* const errors = fdopen(STDERR_FILENO, "w");
  return errors != nullptr ? errors : stderr;
}

}  // namespace

Log::Log(std::string program, LogFormat format, Progress& progress)
    : format_(format),
      logger_(std::make_shared<spdlog::logger>(
          std::move(program), std::make_shared<spdlog::sinks::ansicolor_sink<spdlog::details::console_mutex>>(
                                  buffered_errors(), spdlog::color_mode::automatic))),
      progress_(&progress) {}

void Log::write(bool is_warning, std::string_view text) {
  progress_->clear();
  if (format_ == LogFormat::json) {
    std::fputs(json_record(is_warning ? "warning" : "info", logger_->name(), text).c_str(), stderr);
  } else {
    logger_->log(is_warning ? spdlog::level::warn : spdlog::level::info,
                 spdlog::string_view_t{one_line(text)});
  }
}

void Log::info(std::string_view text) { write(false, text); }
void Log::warn(std::string_view text) { write(true, text); }

void Log::write_summary(const std::string& lines) {
  if (format_ == LogFormat::text) {
    std::fputs(lines.c_str(), stderr);
  } else if (!lines.empty()) {
    info(std::string_view{lines}.substr(0, lines.size() - 1));
  }
}

}  // namespace shardless::server
