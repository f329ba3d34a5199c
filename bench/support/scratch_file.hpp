#pragma once

#include "base/process/scratch_folder.hpp"

namespace bench {

/// A path for a persistent world, in a new folder that goes with it.
class ScratchFile {
 public:
  std::string path() const { return folder_.path() + "/world.db"; }

 private:
  shardless::ScratchFolder folder_;
};

}  // namespace bench
