#include "starter_files.hpp"
#include "tool/commands.hpp"
#include "tool/text.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <filesystem>
#include <fstream>

namespace shardless::tool {
namespace {

/// One that means nothing else in CMake, HTML or a shell.
std::string game_name_for(const std::filesystem::path& folder) {
  std::string name = std::filesystem::canonical(folder).filename().string();
  std::ranges::replace_if(
      name, [](char character) { return !absl::ascii_isalnum(character) && character != '-'; }, '_');
  return name;
}

void write_game_file(const std::filesystem::path& path, std::string_view content) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file{path, std::ios::binary};
  if (!(file << content << std::flush))
    throw Error(fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
}

}  // namespace

void make_game(const std::string& folder) {
  const std::filesystem::path root{folder};
  std::error_code error;
  if (std::filesystem::exists(root, error) &&
      !(std::filesystem::is_directory(root, error) && std::filesystem::is_empty(root, error)))
    throw InputError(fmt::format("{} exists, and is no empty folder", folder));
  std::filesystem::create_directories(root, error);
  if (error) throw InputError(fmt::format("cannot make the folder '{}': {}", folder, error.message()));

  const std::string name = game_name_for(root);
  for (const auto& [path, content] : starter_files)
    write_game_file(root / path, absl::StrReplaceAll(std::string{content}, {{"starter", name}}));
  write_game_file(root / ".gitignore", "/build/\n*.key\n");
  print_line(fmt::format("Wrote the game {} into {}. In that folder:", name, folder));
  print("  cmake -B build && cmake --build build -j2\n  build/server    # then open http://127.0.0.1:8080\n");
}

}  // namespace shardless::tool
