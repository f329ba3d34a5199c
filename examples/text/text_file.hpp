#pragma once

#include <string>
#include <string_view>

/// What the examples share to read text as people save it. Errors are one-line shardless::InputError.
namespace text_file {

/// Stops just past `max_bytes`, since a pipe or a device may never end.
std::string read_bytes(const std::string& path, std::size_t max_bytes);

/// The text in UTF-8 with \n line ends, plain spaces and no invisible marks. Refuses an archive, an empty
/// file and one past the limit.
std::string text_of(std::string_view file, std::string_view bytes, std::size_t max_bytes);

}  // namespace text_file
