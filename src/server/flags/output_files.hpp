#pragma once

#include "server/flags/settings.hpp"

namespace shardless::server {

/// Throws `InputError` if a file that the run will write cannot be written, or is one that another setting
/// names. It changes no file.
void check_output_files(const std::vector<Setting>& settings, const GivenValues& given);

/// Throws `InputError` for a key, a token or a world inside `--web-root`.
void check_nothing_secret_is_served(const GivenValues& given);

/// Throws `InputError` for a file that the processes which this one starts would not see as it does.
void check_files_for_workers(const std::vector<Setting>& settings, const GivenValues& given);

/// Where the report goes. For `-` it keeps standard output to itself while it lives: whatever else is printed
/// goes to standard error.
class ReportFile {
 public:
  explicit ReportFile(std::string path);
  ReportFile(const ReportFile&) = delete;
  ReportFile& operator=(const ReportFile&) = delete;
  ~ReportFile();

  /// Does nothing if the path is empty.
  void write(std::string_view text) const;

 private:
  std::string path_;
  int standard_output_ = -1;
};

}  // namespace shardless::server
