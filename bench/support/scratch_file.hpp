#pragma once

#include <shardless/core/error.hpp>

#include <cstdlib>
#include <filesystem>

namespace bench {

/// A path for a kept world, in a new folder that goes with it.
class ScratchFile {
 public:
  ScratchFile() {
    if (mkdtemp(folder_.data()) == nullptr) throw shardless::Error("cannot make " + folder_);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string path() const { return folder_ + "/world.db"; }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "shardless-XXXXXX";
};

}  // namespace bench
