#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "lines.hpp"
#include "pattern.hpp"

// The steps of reading a pattern, in order.
namespace life {

enum class Format : std::uint8_t { rle, plaintext };

/// Refuses other text formats by name.
Format detect_format(Lines lines);
bool is_rle_header(std::string_view line);

/// Takes a row of live squares, and the line that it came from.
using AddRun = std::function<void(const Lines& from, Square first, std::int64_t length)>;

void read_rle(Lines lines, const AddRun& add_run);
void read_plaintext(Lines lines, const AddRun& add_run);

/// Refuses anything but Conway's rule on an unbounded grid.
void check_rule(const Lines& lines, std::string_view rule);

/// Does the same if the current line is a comment that states the rule.
void check_rule_in_comment(const Lines& lines);

}  // namespace life
