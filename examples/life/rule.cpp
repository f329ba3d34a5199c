#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "reader.hpp"

namespace life {
namespace {

// In lower case and without spacing. Where no letter says which half is which, survival comes first.
constexpr auto conway_spellings = std::to_array<std::string_view>(
    {"", "b3/s23", "b3s23", "s23/b3", "s23b3", "23/3", "b3/23", "3/s23", "s23/3", "23/b3", "life", "conway",
     "conwaylife", "conwayslife", "gameoflife", "conwaysgameoflife"});

bool is_conway(std::string_view rule) {
  std::string spelling = lower_case(rule);
  std::erase_if(spelling,
                [](char c) { return std::string_view{" \t_'\""}.find(c) != std::string_view::npos; });
  if (const std::size_t at = spelling.find("32"); at != std::string::npos) spelling.replace(at, 2, "23");
  return std::ranges::find(conway_spellings, spelling) != conway_spellings.end();
}

}  // namespace

void check_rule(const Lines& lines, std::string_view rule) {
  const std::size_t colon = rule.find(':');
  if (!is_conway(rule.substr(0, colon))) {
    lines.refuse(fmt::format("the rule {} is not supported; only Conway's Life (B3/S23) is", excerpt(rule)));
  }
  if (colon != std::string_view::npos) {
    lines.refuse(fmt::format("the bounded grid {} is not supported; remove it to run on an unbounded one",
                             excerpt(rule.substr(colon))));
  }
}

void check_rule_in_comment(const Lines& lines) {
  const std::string_view comment = lines.text();
  if (comment.starts_with("#r") || comment.starts_with("#R")) {
    // The same mark also starts a position, or a word.
    const std::string_view rest = trimmed(comment.substr(2));
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
    const bool is_rule_line = comment.starts_with("#r ") || comment.starts_with("#r\t");
    const bool looks_like_rule =
        word.find_first_of("0123456789BbSs") == 0 && word.find('/') != std::string_view::npos;
    if (is_rule_line || looks_like_rule) check_rule(lines, word);
  }
  // Plaintext has no header, so there "!Rule: ..." is the only place for it.
  const std::size_t separator = comment.find_first_of(":=");
  if (separator != std::string_view::npos &&
      lower_case(trimmed(comment.substr(1, separator - 1))) == "rule") {
    const std::string_view rest = trimmed(comment.substr(separator + 1));
    check_rule(lines, trimmed(rest.substr(0, rest.find('('))));
  }
}

}  // namespace life
