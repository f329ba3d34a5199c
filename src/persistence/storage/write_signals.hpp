#pragma once

#include <csignal>

namespace shardless::persistence {

/// For SIGXFSZ and SIGPIPE, which end a process without a word. The write that raised one then fails with an
/// error that can be reported. A program's own handler stays.
inline void ignore_write_signal(int signal) {
  struct sigaction action{};
  if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) std::signal(signal, SIG_IGN);
}

}  // namespace shardless::persistence
