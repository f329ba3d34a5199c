#pragma once

namespace arena::font {

inline constexpr int side = 5;
inline constexpr int advance = side + 1;

/// Small letters look like capitals, and a character that the font lacks is blank.
bool has_dot(char character, int x, int y);

}  // namespace arena::font
