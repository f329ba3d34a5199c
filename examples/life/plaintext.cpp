#include <fmt/format.h>

#include <optional>

#include "reader.hpp"

namespace life {
namespace {

constexpr std::string_view live_marks = "Oo*Xx";
constexpr std::string_view dead_marks = ". ";

bool has_dots(Lines lines) {
  while (lines.next()) {
    if (!lines.is_comment() && lines.text().find('.') != std::string_view::npos) return true;
  }
  return false;
}

void read_comment(const Lines& lines) {
  const std::string_view comment = lines.text();
  if (comment.starts_with("#P") && comment.find_first_not_of("0123456789- \t", 2) == std::string_view::npos) {
    lines.refuse("#P blocks belong to the Life 1.05 format, which is not supported; save the pattern as RLE");
  }
  check_rule_in_comment(lines);
}

void read_row(const Lines& lines, Square square, const AddRun& add_run) {
  const std::string_view row = lines.text();
  for (std::size_t i = 0; i < row.size(); ++i, ++square.x) {
    if (live_marks.find(row[i]) != std::string_view::npos) {
      add_run(lines, square, 1);
    } else if (dead_marks.find(row[i]) == std::string_view::npos) {
      lines.refuse(
          fmt::format("expected an RLE header, a comment, or a row of . and O, but found {}", excerpt(row)));
    }
  }
}

}  // namespace

void read_plaintext(Lines lines, const AddRun& add_run) {
  // Spaces are the dead squares of a drawing without dots. Beside dots they could be squares or only layout.
  const bool dotted = has_dots(lines);
  std::optional<std::string_view> margin;
  std::int64_t y = 0;
  while (lines.next()) {
    if (lines.is_comment()) {
      read_comment(lines);
    } else if (lines.text().empty()) {
      if (margin) ++y;
    } else {
      if (!margin) margin = lines.indent();
      read_row(lines, {dotted ? 0 : std::ssize(lines.indent()), y++}, add_run);
      const bool spaced = lines.indent() != *margin || lines.text().find(' ') != std::string_view::npos;
      if (dotted ? spaced : lines.indent().find('\t') != std::string_view::npos) {
        lines.refuse(
            "spacing makes the columns unclear; write each dead square as . and indent all rows alike");
      }
    }
  }
}

}  // namespace life
