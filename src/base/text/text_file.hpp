#pragma once

#include <string>

namespace shardless {

/// The file as UTF-8 with \n line ends and no byte order mark. It may be UTF-16 with a mark, as Windows tools
/// write it. Throws `InputError` if it cannot be read or is larger than `max_bytes`.
std::string read_text_file(const std::string& path, std::size_t max_bytes);

}  // namespace shardless
