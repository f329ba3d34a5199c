#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shardless {

/// Why a file in the format of `extension`, such as ".csv", may not have this path: its name promises
/// another format, or compression. Names that promise nothing, like `out.txt`, are fine. So are those that
/// end in one of the `compressions`, such as ".gz", after such a name.
std::optional<std::string> problem_with_file_name(std::string_view path, std::string_view extension,
                                                  std::initializer_list<std::string_view> compressions = {});

}  // namespace shardless
