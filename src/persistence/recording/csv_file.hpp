#pragma once

#include "persistence/recording/resume_point.hpp"

#include <cstdio>
#include <optional>

namespace shardless::persistence {

/// A CSV file whose rows start with a tick that never goes down. It is compressed if its name says so.
/// Failures to write throw `Error`.
class CsvFile {
 public:
  /// With `keep_up_to`, it goes on from a file that exists, after dropping the rows of later ticks and any
  /// row that was cut short. Throws `InputError` if that file has another header, or is damaged.
  /// `visit_existing` sees the rows that stay.
  CsvFile(std::string path, std::string_view header, std::optional<std::uint64_t> keep_up_to,
          const VisitRow& visit_existing = {});

  /// Whether it started with no more than the header.
  bool is_new() const { return is_new_; }

  void append(std::string_view rows);
  /// Ends the frame, and hands all to the system.
  void flush();
  /// Also waits for the disk.
  void sync();

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  ResumePoint read_existing(std::string_view header, std::uint64_t last_tick, const VisitRow& visit) const;
  void check(bool succeeded) const;
  void write(std::string_view bytes);
  void end_frame();

  std::string path_;
  std::unique_ptr<Compression> compression_;
  std::unique_ptr<std::FILE, Close> file_;
  std::string frame_text_;
  std::string frame_;
  bool is_new_ = true;
};

}  // namespace shardless::persistence
