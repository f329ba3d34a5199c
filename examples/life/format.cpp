#include <fmt/format.h>

#include <array>

#include "reader.hpp"

namespace life {
namespace {

struct Signature {
  std::string_view start;
  std::string_view name;
};

constexpr std::array<Signature, 8> text_formats{{{"[m2]", "macrocell"},
                                                 {"#life 1.05", "Life 1.05"},
                                                 {"#life 1.06", "Life 1.06"},
                                                 {"#mcell", "MCell"},
                                                 {"@rule", "Golly rule"},
                                                 {"<!doctype html", "HTML"},
                                                 {"<html", "HTML"},
                                                 {"{\\rtf", "RTF"}}};

std::string unsupported(std::string_view name) {
  return fmt::format("the {} format is not supported; save the pattern as RLE or plaintext (.cells)", name);
}

bool is_rle_data(std::string_view line) {
  line = line.substr(0, line.find('!') == std::string_view::npos ? line.size() : line.find('!') + 1);
  return line.find_first_not_of("0123456789bo.ABO$! \t") == std::string_view::npos &&
         line.find_first_of("123456789b$!") != std::string_view::npos;
}

}  // namespace

bool is_rle_header(std::string_view line) {
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) return false;
  const std::string key = lower_case(trimmed(line.substr(0, equals)));
  return key == "x" || key == "y" || key == "rule";
}

Format detect_format(Lines lines) {
  while (lines.next()) {
    if (lines.text().empty()) continue;
    const std::string opening = lower_case(lines.text().substr(0, 20));
    for (const auto& [start, name] : text_formats) {
      if (opening.starts_with(start)) lines.refuse(unsupported(name));
    }
    if (lines.is_comment()) continue;
    return is_rle_header(lines.text()) || is_rle_data(lines.text()) ? Format::rle : Format::plaintext;
  }
  lines.refuse("the file ends before any pattern");
}

}  // namespace life
