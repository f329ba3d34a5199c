#pragma once

#include <shardless/core/error.hpp>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

namespace shardless {

/// A new folder, which is removed with all that is in it.
class ScratchFolder {
 public:
  /// In the system's folder for temporary files.
  ScratchFolder() : ScratchFolder(std::filesystem::temp_directory_path() / "shardless") {}
  /// Its path is `prefix`, a dash and some random letters.
  explicit ScratchFolder(const std::string& prefix) : path_(prefix + "-XXXXXX") {
    if (mkdtemp(path_.data()) != nullptr) return;
    const int error = errno;
    throw Error("cannot make the folder " + path_ + ": " + std::strerror(error));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace shardless
