#include "pattern.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "reader.hpp"

namespace life {
namespace {

/// Stops just past the size limit, since a pipe or a device may never end.
std::string read_bytes(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string bytes;
  std::array<char, 65536> block{};
  while (file && bytes.size() <= max_file_bytes) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file && !file.eof()) refuse_file(path, "cannot read it: " + std::generic_category().message(errno));
  return bytes;
}

std::vector<Square> parse(std::string_view file, std::string_view bytes) {
  refuse_binary_formats(file, bytes);
  if (bytes.size() > max_file_bytes) {
    refuse_file(file, fmt::format("the file is larger than the limit of {} MiB", max_file_bytes >> 20U));
  }
  const std::string text = clean_text(bytes);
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

std::vector<Square> read_pattern(const std::string& path) { return parse(path, read_bytes(path)); }

std::vector<Square> parse_pattern(std::string_view text) { return parse("pattern", text); }

}  // namespace life
