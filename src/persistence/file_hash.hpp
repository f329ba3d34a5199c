#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace shardless::persistence {

/// A hash of the file's content. None if it cannot be read.
std::optional<std::string> file_hash(const std::string& path);

/// A hash of the shared libraries that are loaded, but for the system's and those that were preloaded.
std::uint64_t own_libraries_hash();

/// A hash of the program that is running, with its own libraries.
const std::string& program_hash();

}  // namespace shardless::persistence
