#pragma once

#include "pattern.hpp"

namespace life {

/// Writes the squares, given in any order, as RLE. Golly's `#CXRLE Pos` line records where they were.
void write_rle(const std::string& path, std::vector<Square> squares);

}  // namespace life
