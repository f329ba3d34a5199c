#include "pattern.hpp"

#include <shardless/core/text_file.hpp>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "reader.hpp"

namespace life {
namespace {

/// Patterns get pasted from web pages and word processors, which substitute these characters. DOS editors end
/// a file with Ctrl-Z.
std::string without_typography(std::string_view text) {
  return absl::StrReplaceAll(
      std::string{text.substr(0, text.find_last_not_of('\x1a') + 1)},
      {{"\u00a0", " "}, {"\u202f", " "}, {"\u200b", ""}, {"\ufeff", ""}, {"\u2026", "..."}});
}

std::vector<Square> parse(std::string_view file, std::string_view original) {
  const std::string text = without_typography(original);
  if (text.empty()) refuse_file(file, "the file is empty");
  const Lines lines{file, text};
  const auto read = detect_format(lines) == Format::rle ? read_rle : read_plaintext;

  // A few bytes can stand for billions of squares, so count before storing any.
  std::int64_t count = 0;
  read(lines, [&](const Lines& from, Square first, std::int64_t length) {
    count += length;
    if (count > max_live_squares) {
      from.refuse(fmt::format("the pattern has more than the limit of {} live squares", max_live_squares));
    }
    if (first.x + length - 1 > max_coordinate || first.y > max_coordinate) {
      from.refuse(fmt::format("the square ({}, {}) is past the coordinate limit of {}", first.x + length - 1,
                              first.y, max_coordinate));
    }
  });

  std::vector<Square> squares;
  squares.reserve(static_cast<std::size_t>(count));
  read(lines, [&](const Lines& /*from*/, Square first, std::int64_t length) {
    for (std::int64_t i = 0; i < length; ++i) squares.push_back({first.x + i, first.y});
  });
  return squares;
}

}  // namespace

std::vector<Square> read_pattern(const std::string& path) {
  return parse(path, shardless::read_text_file(path, max_file_bytes));
}

std::vector<Square> parse_pattern(std::string_view text) { return parse("pattern", text); }

}  // namespace life
