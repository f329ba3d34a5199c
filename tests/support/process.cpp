#include "support/process.hpp"

#include "support/polling.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>

namespace support {
namespace {

using namespace std::chrono_literals;

constexpr int cannot_start = 127;

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), call};
  return result;
}

struct Channel {
  int ours;
  int theirs;
};

Channel open_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe2");
  return {ends[0], ends[1]};
}

Channel open_terminal(unsigned short columns) {
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  const int ours = checked(posix_openpt(flags), "posix_openpt");
  checked(unlockpt(ours), "unlockpt");
  const winsize size{.ws_row = 24, .ws_col = columns, .ws_xpixel = 0, .ws_ypixel = 0};
  checked(ioctl(ours, TIOCSWINSZ, &size), "TIOCSWINSZ");
  std::array<char, 64> name{};
  ptsname_r(ours, name.data(), name.size());
  return {ours, checked(open(name.data(), flags), "open")};
}

Words environment_with(Words entries) {
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    if (std::ranges::none_of(entries, [&](const std::string& own) { return own.starts_with(name); })) {
      entries.emplace_back(entry);
    }
  }
  return entries;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t start(Words command, const ProcessOptions& options, int output, int errors) {
  Words environment = environment_with(options.environment);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> variables = pointers_to(environment);
  const pid_t id = checked(fork(), "fork");
  if (id != 0) return id;

  // Other threads may have held locks at the fork, so from here on nothing allocates.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setsid();
  const bool terminal = options.terminal_columns != 0;
  if (terminal) ioctl(errors, TIOCSCTTY, 0);
  dup2(terminal ? errors : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  if (options.folder.empty() || chdir(options.folder.c_str()) == 0) {
    execve(arguments.front(), arguments.data(), variables.data());
  }
  _exit(cannot_start);
}

/// Collects all that arrives on a file, on a thread of its own.
class Capture {
 public:
  explicit Capture(int file)
      : file_(file), reader_([this](const std::stop_token& stop) { read_all(stop); }) {}
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    reader_ = {};
    close(file_);
  }

  int file() const { return file_; }
  bool ended() const { return ended_; }
  std::string text() const {
    const std::scoped_lock lock{mutex_};
    return text_;
  }

 private:
  void read_all(const std::stop_token& stop) {
    std::array<char, 4096> block{};
    while (!stop.stop_requested()) {
      pollfd waiting{.fd = file_, .events = POLLIN, .revents = 0};
      if (poll(&waiting, 1, 50) <= 0) continue;
      const ssize_t count = read(file_, block.data(), block.size());
      if (count <= 0) break;
      const std::scoped_lock lock{mutex_};
      text_.append(block.data(), static_cast<std::size_t>(count));
    }
    ended_ = true;
  }

  int file_;
  mutable std::mutex mutex_;
  std::string text_;
  std::atomic<bool> ended_ = false;
  std::jthread reader_;
};

}  // namespace

struct Process::State {
  std::string program;
  pid_t id;
  Capture output;
  Capture errors;
  std::optional<int> exit_code{};

  [[noreturn]] void fail(const std::string& problem) const {
    throw std::runtime_error{program + " " + problem + "\noutput:\n" + output.text() + "\nerrors:\n" +
                             errors.text()};
  }

  void wait_until(const std::string& event, const auto& happened) const {
    if (!eventually(happened, {.interval = 1ms})) fail("did not " + event + " in time");
  }

  void wait_for(const Capture& capture, std::string_view text) const {
    const std::string event = "print '" + std::string{text} + "'";
    const auto printed = [&] { return capture.text().find(text) != std::string::npos; };
    wait_until(event, [&] { return capture.ended() || printed(); });
    if (!printed()) fail("ended, and did not " + event);
  }
};

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Process::Process(const Words& command, const ProcessOptions& options) {
  checked(access(command.at(0).c_str(), X_OK), command.at(0).c_str());
  const Channel output = open_pipe();
  const Channel errors =
      options.terminal_columns == 0 ? open_pipe() : open_terminal(options.terminal_columns);
  const pid_t id = start(command, options, output.theirs, errors.theirs);
  close(output.theirs);
  close(errors.theirs);
  state_.reset(new State{command.front(), id, Capture{output.ours}, Capture{errors.ours}});
}

Process::~Process() {
  if (state_->exit_code) return;
  // The group holds any processes that it started, but does not exist until it has called setsid.
  kill(-state_->id, SIGKILL);
  kill(state_->id, SIGKILL);
  waitpid(state_->id, nullptr, 0);
}

int Process::id() const { return state_->id; }
std::string Process::output() const { return state_->output.text(); }
std::string Process::errors() const { return state_->errors.text(); }

void Process::wait_for_output(std::string_view text) { state_->wait_for(state_->output, text); }
void Process::wait_for_errors(std::string_view text) { state_->wait_for(state_->errors, text); }

void Process::send_signal(int number) {
  if (!state_->exit_code) checked(kill(state_->id, number), "kill");
}

void Process::type(std::string_view keys) {
  checked(static_cast<int>(write(state_->errors.file(), keys.data(), keys.size())), "write");
}

bool Process::running() {
  int status = 0;
  if (!state_->exit_code && checked(waitpid(state_->id, &status, WNOHANG), "waitpid") != 0) {
    state_->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }
  return !state_->exit_code;
}

Finished Process::wait() {
  state_->wait_until("end", [&] { return state_->output.ended() && state_->errors.ended() && !running(); });
  return {*state_->exit_code, state_->output.text(), state_->errors.text()};
}

Finished run(const Words& command, const ProcessOptions& options) { return Process{command, options}.wait(); }

}  // namespace support
