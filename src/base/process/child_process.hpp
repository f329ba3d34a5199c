#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <future>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace shardless {

struct ChildOptions {
  /// `NAME=value` entries, which replace inherited ones.
  std::vector<std::string> environment{};
  /// A file that is emptied, and takes standard output and error. Without one, they are this process's.
  std::string log{};
  /// What the child is sent if this process dies. 0: nothing.
  int orphan_signal = SIGKILL;
  /// An open file for standard input.
  std::optional<int> input{};
};

/// A program in a process group of its own, so that Ctrl-C does not reach it. It inherits neither standard
/// input nor other open files, and no blocked or ignored signal. For one thread at a time.
class ChildProcess {
 public:
  /// The first word is the program's path. Throws `Error` if it cannot be started.
  explicit ChildProcess(std::vector<std::string> command, const ChildOptions& options = {});
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Kills it if it still runs.
  ~ChildProcess();

  pid_t id() const { return id_; }
  /// Does nothing once it has ended.
  void signal(int number);

  /// These give its exit code, or minus the signal that ended it; none while it runs.
  std::optional<int> poll();
  std::optional<int> wait_for(std::chrono::steady_clock::duration limit);
  int wait();

 private:
  void reap(int flags);
  void release();

  pid_t id_ = -1;
  std::optional<int> status_;
  /// Linux sends the orphan signal when the thread that forked ends, so the child has a thread of its own.
  std::thread parent_;
  std::promise<void> reaped_;
};

/// Looks on `PATH`, and then in `/usr/sbin`, which a user's `PATH` lacks.
std::optional<std::string> find_program(const std::string& name);

}  // namespace shardless
