#pragma once

#include <shardless/detail/base/function_ref.hpp>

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

/// Has `write(temporary)` make a file beside `path`, which then takes its place, whole or not at all.
void write_atomically(const std::string& path, detail::FunctionRef<void(const std::string& temporary)> write);

}  // namespace shardless::persistence
