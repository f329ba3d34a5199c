#pragma once

#include <cstddef>
#include <string>

namespace shardless {

/// The file's text with `\n` line endings and no byte order mark. A file whose mark says UTF-16 or UTF-32 is
/// converted to UTF-8, and any other keeps its bytes. Throws `InputError` if the file cannot be read, is
/// larger than `max_bytes`, or is not text.
std::string read_text_file(const std::string& path, std::size_t max_bytes = std::size_t{64} << 20U);

}  // namespace shardless
