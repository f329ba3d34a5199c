#pragma once

#include <shardless/detail/base/function_ref.hpp>

#include <cstddef>
#include <memory>

namespace shardless {

/// A pool of threads, of which the caller is one.
class Executor {
 public:
  using Body = detail::FunctionRef<void(std::size_t index)>;

  /// How many cores this process may use, by its affinity and its CPU quota.
  static int cores();

  explicit Executor(int threads);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  int threads() const { return threads_; }

  /// Calls `body` for each index below `count`, starting them in ascending order. Calls may nest. All run
  /// even if some throw, and the exception of the lowest index is passed on.
  void for_each(std::size_t count, Body body) const;

 private:
  struct Pool;

  /// Runs `work` on up to `copies` threads and waits. `work` does not throw.
  void spread(std::size_t copies, detail::FunctionRef<void()> work) const;

  int threads_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace shardless
