#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shardless {

bool is_utf8(std::string_view text);

/// Escapes control characters and bytes that are not UTF-8, so that a terminal shows them and obeys none.
std::string printable(std::string_view text);

/// A JSON string for people to read. Text that is not UTF-8 is made `printable` first.
std::string json_text(std::string_view text);

}  // namespace shardless
