#pragma once

#include "persistence/storage/files.hpp"
#include "persistence/storage/history.hpp"
#include "persistence/storage/location.hpp"
#include "tool/contents.hpp"

namespace shardless::tool {

/// Reads the snapshot that `LOCATION` or `LOCATION@TICK` means, and warns of any ticks that came after it.
SnapshotContents read_source(const std::string& source, const NatsOptions& nats);

/// Makes sure that writing a file destroys nothing, and keeps a world from starting there meanwhile.
class NewFile {
 public:
  /// Throws `InputError`. Does nothing for a NATS address, which a claim guards.
  explicit NewFile(const std::string& path);

 private:
  std::optional<persistence::FileLock> lock_;
};

}  // namespace shardless::tool
