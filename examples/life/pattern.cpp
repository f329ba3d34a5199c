#include "pattern.hpp"

#include <fmt/core.h>

#include "reader.hpp"

namespace life {
namespace {

std::vector<Square> parse(std::string_view file, std::string_view bytes) {
  refuse_pictures(file, bytes);
  const std::string text = text_of(file, bytes, max_file_bytes);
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
  return parse(path, read_bytes(path, max_file_bytes));
}

std::vector<Square> parse_pattern(std::string_view text) { return parse("pattern", text); }

}  // namespace life
