#include "font.hpp"

#include <array>
#include <cctype>
#include <string_view>

namespace arena::font {
namespace {

struct Strip {
  std::string_view characters;
  std::array<std::string_view, side> rows;
};

// clang-format off
constexpr std::array<Strip, 3> strips{{
    {"ABCDEFGHIJKLM",
     {" ###  ####   #### ####  ##### #####  #### #   #  ###      # #   # #     #   #",
      "#   # #   # #     #   # #     #     #     #   #   #       # #  #  #     ## ##",
      "##### ####  #     #   # ####  ####  #  ## #####   #       # ###   #     # # #",
      "#   # #   # #     #   # #     #     #   # #   #   #   #   # #  #  #     #   #",
      "#   # ####   #### ####  ##### #      #### #   #  ###   ###  #   # ##### #   #"}},
    {"NOPQRSTUVWXYZ",
     {"#   #  ###  ####   ###  ####   #### ##### #   # #   # #   # #   # #   # #####",
      "##  # #   # #   # #   # #   # #       #   #   # #   # #   #  # #   # #     # ",
      "# # # #   # ####  #   # ####   ###    #   #   # #   # # # #   #     #     #  ",
      "#  ## #   # #     #  #  #  #      #   #   #   #  # #  ## ##  # #    #    #   ",
      "#   #  ###  #      ## # #   # ####    #    ###    #   #   # #   #   #   #####"}},
    {"0123456789.:-",
     {" ###    #   ####  ####  #  #  #####  ###  #####  ###   ###                   ",
      "#  ##  ##       #     # #  #  #     #         # #   # #   #         #        ",
      "# # #   #    ###   ###  ##### ####  ####     #   ###   ####              ### ",
      "##  #   #   #         #    #      # #   #   #   #   #     #         #        ",
      " ###   ###  ##### ####     #  ####   ###    #    ###   ###    #              "}},
}};
// clang-format on

}  // namespace

bool has_dot(char character, int x, int y) {
  const auto capital = static_cast<char>(std::toupper(static_cast<unsigned char>(character)));
  for (const auto& [characters, rows] : strips) {
    if (const std::size_t index = characters.find(capital); index != std::string_view::npos)
      return rows[y][(index * advance) + x] == '#';
  }
  return false;
}

}  // namespace arena::font
