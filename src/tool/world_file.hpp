#pragma once

#include "storage/files.hpp"
#include "storage/history.hpp"
#include "storage/location.hpp"
#include "tool/contents.hpp"

namespace shardless::tool {

/// Reads the snapshot that `LOCATION` or `LOCATION@TICK` means, and remarks on any ticks that came after it.
Contents read_source(const std::string& source, const NatsOptions& nats);

/// Makes sure that writing a file destroys nothing, and keeps a world from starting there meanwhile.
class NewFile {
 public:
  /// Throws `InputError`. Does nothing for a NATS address, which a claim guards.
  explicit NewFile(const std::string& path);

 private:
  std::optional<storage::FileLock> lock_;
};

}  // namespace shardless::tool
