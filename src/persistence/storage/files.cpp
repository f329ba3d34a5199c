#include "persistence/storage/files.hpp"

#include <shardless/core/error.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace shardless::persistence {
namespace {

void sync_path(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (error != 0) throw Error(fmt::format("cannot write {}: {}", path.string(), std::strerror(error)));
}

}  // namespace

// The lock is on a file of its own, since closing any descriptor of a database drops SQLite's locks on it.
FileLock::FileLock(const std::string& guarded)
    : path_(std::filesystem::weakly_canonical(guarded).string() + "-lock") {
  while (true) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throw InputError(fmt::format("cannot make {}: {}", path_, std::strerror(errno)));
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
      const int error = errno;
      close(descriptor_);
      throw InputError(error == EWOULDBLOCK ? "another process is running this world"
                                            : fmt::format("cannot lock {}: {}", path_, std::strerror(error)));
    }
    // The last holder may have removed the file just after it was opened here.
    struct stat held{};
    if (fstat(descriptor_, &held) == 0 && held.st_nlink > 0) return;
    close(descriptor_);
  }
}

FileLock::~FileLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

void write_atomically(const std::string& path, detail::FunctionRef<void(const std::string&)> write) {
  const std::filesystem::path target = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  const std::string temporary = target.string() + "-partial";
  std::error_code error;
  std::filesystem::remove(temporary, error);
  try {
    write(temporary);
    sync_path(temporary);
    std::filesystem::rename(temporary, target, error);
    if (error) throw Error(fmt::format("cannot write {}: {}", path, error.message()));
  } catch (...) {
    std::filesystem::remove(temporary, error);
    throw;
  }
  sync_path(target.parent_path());
}

}  // namespace shardless::persistence
