#pragma once

#include "base/json/text.hpp"

namespace shardless::tool {

/// Such as `1 tick` or `2 ticks`.
std::string counted(std::uint64_t count, std::string_view one, std::string_view many = {});

/// These write to standard output, and throw `Error` if that fails.
void print(std::string_view text);
void print_line(std::string_view untrusted);
void flush_output();

/// One line on standard error.
void warn(std::string_view untrusted);

}  // namespace shardless::tool
