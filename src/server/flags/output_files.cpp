#include "server/flags/output_files.hpp"

#include <shardless/core/error.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "base/text/file_format.hpp"
#include "nats/nats.hpp"

namespace shardless::server {
namespace {

namespace fs = std::filesystem;

/// 0, or the errno that making the file would meet. It tries another name, because other processes of a
/// cluster may open the file at any moment, and would go on writing to one that was removed.
int creation_error(const std::string& path) {
  std::string trial = fs::path{path}.parent_path() / ".shardless-XXXXXX";
  const int created = mkostemp(trial.data(), O_CLOEXEC);
  if (created < 0) return errno;
  close(created);
  unlink(trial.c_str());
  return 0;
}

/// 0, or the errno that writing would meet.
int write_error(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return errno == ENOENT ? creation_error(path) : errno;
  // Not opened, because that would end the input of whoever reads a named pipe.
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return EISDIR;
  return access(path.c_str(), W_OK) == 0 ? 0 : errno;
}

bool same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  if (fs::exists(one, ignored))
    return fs::is_regular_file(one, ignored) && fs::equivalent(one, other, ignored);
  return fs::absolute(one, ignored).lexically_normal() == fs::absolute(other, ignored).lexically_normal();
}

/// SQLite and the engine keep these beside a world's file.
bool is_part_of_world(const fs::path& path, const std::string& world) {
  return std::ranges::any_of(std::array{"-wal", "-shm", "-lock", "-partial"},
                             [&](const char* suffix) { return same_file(path, world + suffix); });
}

void flush_standard_output() {
  std::cout.flush();
  std::fflush(stdout);
}

}  // namespace

void check_output_files(const std::vector<Setting>& settings, const GivenValues& given) {
  std::vector<std::pair<const Setting*, std::string>> files;
  for (const Setting& setting : settings) {
    if (setting.kind < Setting::Kind::input_file) continue;
    const std::string& path = given.contains(setting.name) ? given.at(setting.name) : setting.default_text;
    if (!path.empty() && (path != "-" || setting.name != "--report")) files.emplace_back(&setting, path);
  }
  for (const auto& [setting, path] : files) {
    if (setting->kind != Setting::Kind::output_file) continue;
    if (path == "-") throw InputError{fmt::format("{} needs a file; only --report takes -", setting->name)};
    if (const int error = write_error(path)) {
      throw InputError{fmt::format("{}: cannot write {}: {}", setting->name, path, std::strerror(error))};
    }
    for (const auto& [other, other_path] : files) {
      if (other->kind == Setting::Kind::world_file && is_part_of_world(path, other_path))
        throw InputError{
            fmt::format("{} would overwrite {}, which is a part of {}", setting->name, path, other->name)};
      if (other != setting && same_file(path, other_path)) {
        throw InputError{fmt::format("{} would overwrite {}, which is also given as {}", setting->name, path,
                                     other->name)};
      }
    }
    if (setting->extension.empty()) continue;
    if (const auto problem = problem_with_file_name(path, setting->extension))
      throw InputError{fmt::format("{}: {}", setting->name, *problem)};
  }
}

void check_nothing_secret_is_served(const GivenValues& given) {
  const auto path_of = [&](const char* flag) {
    std::error_code ignored;
    const auto found = given.find(flag);
    return found != given.end() && !found->second.empty() &&
                   (found->second != "-" || found->first != "--report") &&
                   !nats::is_nats_address(found->second)
               ? fs::weakly_canonical(fs::absolute(found->second, ignored), ignored)
               : fs::path{};
  };
  const fs::path root = path_of("--web-root");
  if (root.empty()) return;
  for (const char* flag : {"--key-file", "--tls-key", "--inspector-token-file", "--nats-creds", "--nats-key",
                           "--config", "--world", "--record", "--report", "--trace"}) {
    const fs::path inside = path_of(flag).lexically_relative(root);
    if (!inside.empty() && *inside.begin() != "..")
      throw InputError{
          fmt::format("--web-root would give {} to anyone, since {} is in it", flag, given.at(flag))};
  }
}

void check_files_for_workers(const std::vector<Setting>& settings, const GivenValues& given) {
  for (const Setting& setting : settings) {
    if (setting.kind < Setting::Kind::input_file || setting.name == "--report" ||
        !given.contains(setting.name))
      continue;
    const std::string& path = given.at(setting.name);
    std::error_code ignored;
    const bool is_own =
        path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
    if (is_own || (setting.kind == Setting::Kind::input_file && fs::is_fifo(path, ignored)))
      throw InputError{fmt::format(
          "{}: each of the --workers opens {} for itself, so it must be a plain file", setting.name, path)};
  }
}

ReportFile::ReportFile(std::string path) : path_(std::move(path)) {
  if (path_ != "-") return;
  flush_standard_output();
  standard_output_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (standard_output_ < 0)
    throw InputError{fmt::format("--report: cannot write to standard output: {}", std::strerror(errno))};
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

ReportFile::~ReportFile() {
  if (standard_output_ < 0) return;
  flush_standard_output();
  dup2(standard_output_, STDOUT_FILENO);
  close(standard_output_);
}

void ReportFile::write(std::string_view text) const {
  if (path_.empty()) return;
  const int file = standard_output_ >= 0
                       ? dup(standard_output_)
                       : open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  int error = file < 0 ? errno : 0;
  while (error == 0 && !text.empty()) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  if (file >= 0 && close(file) != 0 && error == 0) error = errno;
  if (error != 0) throw Error{fmt::format("cannot write the report to {}: {}", path_, std::strerror(error))};
}

}  // namespace shardless::server
