#include "persistence/recording/csv_file.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

namespace shardless::persistence {
namespace {

/// The length of the header and of the whole rows up to the tick. Zero if not even the header is whole.
std::uintmax_t length_up_to(const std::string& path, std::string_view header, std::uint64_t last_tick,
                            const CsvFile::VisitRow& visit) {
  std::ifstream in{path, std::ios::binary};
  std::string line;
  std::getline(in, line);
  if (in.eof() && header.starts_with(line)) return 0;
  if (line != header)
    throw InputError(fmt::format("{} is not a recording as this program wrote it; name another file", path));
  std::uintmax_t length = line.size() + 1;
  std::uintmax_t row = 0;
  bool quoted = false;
  while (std::getline(in, line) && !in.eof()) {
    if (!quoted) {
      std::uint64_t tick = 0;
      const auto [rest, error] = std::from_chars(line.data(), line.data() + line.size(), tick);
      if (error != std::errc{} || tick > last_tick) break;
      if (visit) visit(tick, std::string_view{line}.substr(rest - line.data()));
    }
    row += line.size() + 1;
    quoted = quoted != (std::ranges::count(line, '"') % 2 == 1);
    if (!quoted) length += std::exchange(row, 0);
  }
  return length;
}

}  // namespace

CsvFile::CsvFile(std::string path, std::string_view header, std::optional<std::uint64_t> keep_up_to,
                 const VisitRow& visit_existing)
    : path_(std::move(path)) {
  const std::uintmax_t length = keep_up_to && std::filesystem::is_regular_file(path_)
                                    ? length_up_to(path_, header, *keep_up_to, visit_existing)
                                    : 0;
  is_new_ = length == 0;
  if (!is_new_) check(truncate(path_.c_str(), static_cast<off_t>(length)) == 0);
  file_.reset(std::fopen(path_.c_str(), is_new_ ? "we" : "ae"));
  check(file_ != nullptr);
  if (is_new_) append(std::string{header} + "\n");
}

void CsvFile::check(bool succeeded) const {
  if (!succeeded) throw Error(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
}

void CsvFile::append(std::string_view rows) {
  check(std::fwrite(rows.data(), 1, rows.size(), file_.get()) == rows.size());
}

void CsvFile::sync() {
  check(std::fflush(file_.get()) == 0);
  // A pipe or a terminal has nothing to sync.
  check(fdatasync(fileno(file_.get())) == 0 || errno == EINVAL);
}

std::string csv_text(std::string_view text) {
  std::string field = "\"'";
  for (const char character : text) field.append(character == '"' ? 2 : 1, character);
  return field + "\"";
}

}  // namespace shardless::persistence
