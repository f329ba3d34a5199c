#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace life {

/// x grows to the right and y downwards.
struct Square {
  std::int64_t x = 0;
  std::int64_t y = 0;

  friend bool operator==(const Square&, const Square&) = default;
};

inline constexpr std::int64_t max_live_squares = 10'000'000;
inline constexpr std::int64_t max_coordinate = 1'000'000'000;
inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20U;

/// The live squares, row by row, of an RLE or plaintext pattern for Conway's rule. The content decides the
/// format. Anything else, or anything past a limit, throws a one-line shardless::InputError.
std::vector<Square> read_pattern(const std::string& path);
/// The same for text with \n line endings.
std::vector<Square> parse_pattern(std::string_view text);

}  // namespace life
