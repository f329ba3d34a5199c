#include "persistence/storage/files.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/hash.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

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

ScratchFolder::ScratchFolder(const std::string& prefix) : path_(prefix + "-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    throw Error(fmt::format("cannot make the folder {}: {}", path_, std::strerror(errno)));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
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

std::optional<std::string> file_hash(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) return std::nullopt;
  std::vector<char> piece(std::size_t{1} << 20U);
  std::uint64_t so_far = 0;
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0)
    so_far = content_hash(std::string_view{piece.data(), static_cast<std::size_t>(file.gcount())}, so_far);
  return fmt::format("{:016x}", so_far);
}

std::uint64_t own_libraries_hash() {
  std::vector<std::filesystem::path> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        static_cast<decltype(paths)*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  const char* const preloaded = std::getenv("LD_PRELOAD");
  std::uint64_t sum = 0;
  for (const std::filesystem::path& path : paths) {
    // The program itself and the kernel's library have no folder.
    if (!path.has_parent_path()) continue;
    std::error_code ignored;
    const std::string place = std::filesystem::canonical(path, ignored).string();
    if (place.starts_with("/lib") || place.starts_with("/usr/lib")) continue;
    if (preloaded != nullptr && std::strstr(preloaded, path.filename().c_str()) != nullptr) continue;
    if (const auto hash = file_hash(place)) sum += content_hash(*hash);
  }
  return sum;
}

const std::string& program_hash() {
  static const std::string hash = [] {
    const std::optional<std::string> program = file_hash("/proc/self/exe");
    if (!program) throw Error("cannot read the running program to name its build; set KeepOptions::build");
    return fmt::format("{:016x}", content_hash(*program, own_libraries_hash()));
  }();
  return hash;
}

}  // namespace shardless::persistence
