#include "base/process/child_process.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

namespace shardless {
namespace {

constexpr int cannot_start = 127;

std::vector<std::string> with_inherited(std::vector<std::string> entries) {
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    if (std::ranges::none_of(entries, [&](const std::string& own) { return own.starts_with(name); }))
      entries.emplace_back(entry);
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

bool open_as(int descriptor, const char* path, int flags) {
  const int opened = open(path, flags, 0600);
  return opened >= 0 && dup2(opened, descriptor) >= 0;
}

/// Between fork and exec, another thread's locks are held for good, so this only makes system calls. It
/// returns only if one fails.
void become_program(char** command, char** environment, const ChildOptions& options, pid_t parent) {
  if (setpgid(0, 0) != 0 || prctl(PR_SET_PDEATHSIG, options.orphan_signal) != 0 || getppid() != parent)
    return;
  if (options.input ? dup2(*options.input, STDIN_FILENO) < 0 : !open_as(STDIN_FILENO, "/dev/null", O_RDONLY))
    return;
  if (!options.log.empty() && (!open_as(STDOUT_FILENO, options.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC) ||
                               dup2(STDOUT_FILENO, STDERR_FILENO) < 0))
    return;
  // libnats leaves its sockets open across exec. The call needs Linux 5.11.
  if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) != 0) {
    for (int descriptor = STDERR_FILENO + 1; descriptor < FD_SETSIZE; ++descriptor)
      fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }
  // Ignoring a signal discards one that came for the old process group.
  std::signal(SIGINT, SIG_IGN);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execve(command[0], command, environment);
}

struct Forked {
  pid_t id = -1;
  int error = 0;
};

Forked fork_program(char** command, char** environment, const ChildOptions& options) {
  // An exec closes the pipe, and a failure writes its cause there.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {.error = errno};
  const pid_t parent = getpid();
  Forked forked{.id = fork()};
  if (forked.id == 0) {
    become_program(command, environment, options, parent);
    const int error = errno;
    [[maybe_unused]] const ssize_t written = write(ends[1], &error, sizeof error);
    _exit(cannot_start);
  }
  if (forked.id < 0) forked.error = errno;
  close(ends[1]);
  if (forked.id > 0 && read(ends[0], &forked.error, sizeof forked.error) > 0) waitpid(forked.id, nullptr, 0);
  close(ends[0]);
  return forked;
}

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> command, const ChildOptions& options) {
  if (command.empty()) throw UsageError("a child process needs a program");
  std::vector<std::string> environment = with_inherited(options.environment);
  std::vector<char*> words = pointers_to(command);
  std::vector<char*> entries = pointers_to(environment);
  std::promise<Forked> result;
  std::future<Forked> started = result.get_future();
  parent_ = std::thread{[&, result = std::move(result), reaped = reaped_.get_future()]() mutable {
    // Neither this thread nor the child may run one of this process's handlers.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    result.set_value(fork_program(words.data(), entries.data(), options));
    reaped.wait();
  }};
  const Forked forked = started.get();
  id_ = forked.id;
  if (forked.error == 0) return;
  release();
  throw Error(fmt::format("cannot start {}: {}", command.front(), std::strerror(forked.error)));
}

ChildProcess::~ChildProcess() {
  signal(SIGKILL);
  wait();
  release();
}

void ChildProcess::release() {
  reaped_.set_value();
  parent_.join();
}

void ChildProcess::signal(int number) {
  if (!poll()) kill(id_, number);
}

void ChildProcess::reap(int flags) {
  if (status_) return;
  int status = 0;
  const pid_t ended = waitpid(id_, &status, flags);
  if (ended == id_) status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  // Where SIGCHLD is ignored, the system reaps the child and keeps no status.
  if (ended < 0 && errno != EINTR) status_ = EXIT_FAILURE;
}

std::optional<int> ChildProcess::poll() {
  reap(WNOHANG);
  return status_;
}

std::optional<int> ChildProcess::wait_for(std::chrono::steady_clock::duration limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!poll() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  return status_;
}

int ChildProcess::wait() {
  while (!status_) reap(0);
  return *status_;
}

std::optional<std::string> find_program(const std::string& name) {
  const char* const path = std::getenv("PATH");
  const std::vector<std::string> folders =
      absl::StrSplit(fmt::format("{}:/usr/sbin", path != nullptr ? path : ""), ':', absl::SkipEmpty{});
  for (const std::string& folder : folders) {
    std::string program = fmt::format("{}/{}", folder, name);
    std::error_code error;
    if (std::filesystem::is_regular_file(program, error) && access(program.c_str(), X_OK) == 0)
      return program;
  }
  return std::nullopt;
}

}  // namespace shardless
