#pragma once

#include "persistence/storage/files.hpp"

#include <filesystem>

namespace bench {

/// A path for a kept world, in a new folder that goes with it.
class ScratchFile {
 public:
  std::string path() const { return folder_.path() + "/world.db"; }

 private:
  shardless::persistence::ScratchFolder folder_{std::filesystem::temp_directory_path() / "shardless"};
};

}  // namespace bench
