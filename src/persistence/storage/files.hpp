#pragma once

#include <shardless/detail/base/function_ref.hpp>

#include <optional>
#include <string>

namespace shardless::persistence {

/// While it lives, nobody else gets one for the same file. It ends with its process.
class FileLock {
 public:
  /// Throws `InputError` if it is held.
  explicit FileLock(const std::string& guarded);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  std::string path_;
  int descriptor_ = -1;
};

/// A new folder, which is removed with all that is in it.
class ScratchFolder {
 public:
  /// Its path is `prefix`, a dash and some random letters.
  explicit ScratchFolder(const std::string& prefix);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Has `write(temporary)` make a file beside `path`, which then takes its place, whole or not at all.
void write_atomically(const std::string& path, detail::FunctionRef<void(const std::string& temporary)> write);

/// Of its content. None if it cannot be read.
std::optional<std::string> file_hash(const std::string& path);

/// A hash of the shared libraries that are loaded, but for the system's and those that were preloaded.
std::uint64_t own_libraries_hash();

/// A hash of the program that is running, with its own libraries.
const std::string& program_hash();

}  // namespace shardless::persistence
