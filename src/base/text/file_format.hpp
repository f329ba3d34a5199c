#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shardless {

/// Why a file in the format of `extension`, such as ".csv", may not have this path: its name promises
/// another format, or compression. Names that promise nothing, like `out.txt`, are fine.
std::optional<std::string> problem_with_file_name(std::string_view path, std::string_view extension);

}  // namespace shardless
