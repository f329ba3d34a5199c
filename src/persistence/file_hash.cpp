#include "persistence/file_hash.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/hash.hpp>

#include <fmt/format.h>
#include <link.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

namespace shardless::persistence {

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
