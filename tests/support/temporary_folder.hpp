#pragma once

#include "base/process/scratch_folder.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

namespace support {

/// A `ScratchFolder` whose files a test reads and writes by name.
class TemporaryFolder : public shardless::ScratchFolder {
 public:
  using ScratchFolder::path;
  std::string path(const std::string& name) const { return path() + "/" + name; }
  bool has(const std::string& name) const { return std::filesystem::exists(path(name)); }

  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const {
    if (!(std::ofstream{path(name), std::ios::binary} << bytes << std::flush)) {
      throw std::runtime_error{"cannot write " + path(name)};
    }
    return path(name);
  }

  std::string read(const std::string& name) const {
    const std::ifstream file{path(name), std::ios::binary};
    if (!file) throw std::runtime_error{"cannot read " + path(name)};
    return (std::ostringstream{} << file.rdbuf()).str();
  }
};

}  // namespace support
