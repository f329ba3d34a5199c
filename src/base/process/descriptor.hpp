#pragma once

#include <shardless/core/error.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>

namespace shardless {

/// Owns an open file or socket.
class Descriptor {
 public:
  /// Takes what a system call has just returned. If that failed, throws `Error` with "cannot `action`".
  Descriptor(int number, const char* action, const std::string& object = {}) : number_(number) {
    if (number >= 0) return;
    const std::string cause = std::strerror(errno);
    throw Error(std::string{"cannot "} + action + object + ": " + cause);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

/// Raises this process's limit on open descriptors, often 1,024, as far as it may.
inline void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace shardless
