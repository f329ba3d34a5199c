#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shardless {

/// What a `+` stands for. It is a space only in a URL's query.
enum class Plus : bool { literal, space };

/// None if a `%` is not followed by two hexadecimal digits, or if the text holds a zero byte.
std::optional<std::string> percent_decode(std::string_view text, Plus plus = Plus::literal);

}  // namespace shardless
