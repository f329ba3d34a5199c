#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace shardless::persistence {

/// A CSV file whose rows start with a tick that never goes down. Failures to write throw `Error`.
class CsvFile {
 public:
  /// Is given a row's tick, and the rest of its first line, from the comma on.
  using VisitRow = std::function<void(std::uint64_t tick, std::string_view rest)>;

  /// With `keep_up_to`, it goes on from a file that exists, after dropping the rows of later ticks and any
  /// row that was cut short. Throws `InputError` if that file has another header. `visit_existing` sees the
  /// rows that stay.
  CsvFile(std::string path, std::string_view header, std::optional<std::uint64_t> keep_up_to,
          const VisitRow& visit_existing = {});

  /// Whether it started with no more than the header.
  bool is_new() const { return is_new_; }

  void append(std::string_view rows);
  /// Another thread may call it while rows are appended.
  void sync();

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void check(bool succeeded) const;

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
  bool is_new_ = true;
};

/// A field that every spreadsheet shows as text: quoted, and after an apostrophe.
std::string csv_text(std::string_view text);

}  // namespace shardless::persistence
