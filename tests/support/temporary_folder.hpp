#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace support {

/// A new folder, which is removed with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "shardless-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error{"cannot make " + path_};
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string path(const std::string& name) const { return path_ + "/" + name; }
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

 private:
  std::string path_;
};

}  // namespace support
