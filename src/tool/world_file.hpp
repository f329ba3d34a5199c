#pragma once

#include "storage/files.hpp"
#include "storage/history.hpp"
#include "tool/contents.hpp"

namespace shardless::tool {

/// Only for reading. Its errors do not name the file.
std::unique_ptr<storage::Storage> open_world(const std::string& file);

/// Reads the snapshot that `FILE` or `FILE@TICK` means, and remarks on any ticks that came after it.
Contents read_source(const std::string& source);

/// Makes sure that writing a file destroys nothing, and keeps a world from starting there meanwhile.
class NewFile {
 public:
  /// Throws `InputError`.
  explicit NewFile(const std::string& path);

 private:
  std::optional<storage::FileLock> lock_;
};

}  // namespace shardless::tool
