#include "ecs/executor.hpp"

#include "ecs/cpu_quota.hpp"
#include "ecs/thread_priority.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#ifndef SHARDLESS_PLAIN_THREADS
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#endif

namespace shardless {

/// Threads that belong to one executor.
class PlainThreads {
 public:
  explicit PlainThreads(int threads) {
    // A thread that waits does not help meanwhile, so there is a spare one for each level of nesting.
    constexpr int spares = 3;
    while (std::ssize(helpers_) + 1 < threads + spares)
      helpers_.emplace_back([this](const std::stop_token& stop) { help(stop); });
  }

  void spread(std::size_t copies, detail::FunctionRef<void()> work) {
    Job job{work};
    std::unique_lock lock{mutex_};
    jobs_.insert(jobs_.end(), copies - 1, &job);
    job_added_.notify_all();
    lock.unlock();
    work();
    lock.lock();
    std::erase(jobs_, &job);
    finished_.wait(lock, [&] { return job.running == 0; });
  }

 private:
  struct Job {
    detail::FunctionRef<void()> work;
    std::size_t running = 0;
  };

  void help(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    while (job_added_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
      Job& job = *jobs_.back();
      jobs_.pop_back();
      ++job.running;
      lock.unlock();
      job.work();
      lock.lock();
      --job.running;
      finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any job_added_;
  std::condition_variable finished_;
  std::vector<Job*> jobs_;
  std::vector<std::jthread> helpers_;
};

#ifdef SHARDLESS_PLAIN_THREADS

// ThreadSanitizer cannot see how an uninstrumented oneTBB synchronises, and reports races that are none.
struct Executor::Pool {
  explicit Pool(int threads) : plain(threads) {}

  PlainThreads plain;
};

int Executor::cores() {
  return within_cpu_quota(std::max(1, static_cast<int>(std::thread::hardware_concurrency())));
}

void Executor::spread(std::size_t copies, detail::FunctionRef<void()> work) const {
  pool_->plain.spread(copies, work);
}

#else

struct Executor::Pool {
  explicit Pool(int threads) : arena(threads) {
    // oneTBB's threads serve the whole process. Work that is to give way must neither occupy them, nor start
    // them with its own priority.
    if (has_lowered_priority()) {
      plain.emplace(threads);
      return;
    }
    // An arena gets no more threads than there are cores, unless the process-wide limit is raised. The
    // lowest limit in force applies, so every pool raises it to the same value.
    constexpr std::size_t ample = 1024;
    if (threads > cores()) limit.emplace(tbb::global_control::max_allowed_parallelism, ample);
  }

  std::optional<tbb::global_control> limit;
  tbb::task_arena arena;
  std::optional<PlainThreads> plain;
};

// oneTBB heeds a quota only from 2022.3.
int Executor::cores() { return within_cpu_quota(tbb::info::default_concurrency()); }

void Executor::spread(std::size_t copies, detail::FunctionRef<void()> work) const {
  if (pool_->plain) return pool_->plain->spread(copies, work);
  thread_local int depth = 0;
  const auto counted = [work] {
    ++depth;
    work();
    --depth;
  };
  const auto run = [&] {
    tbb::task_group group;
    for (std::size_t copy = 1; copy < copies; ++copy) group.run(counted);
    group.run_and_wait(counted);
  };
  // Without isolation, a thread that waits inside one cell could start on another cell. One that waits for
  // the cells themselves is inside none, and can help with the parallel loop of the last.
  const bool is_nested = depth > 0;
  pool_->arena.execute([&] { is_nested ? tbb::this_task_arena::isolate(run) : run(); });
}

#endif

Executor::Executor(int threads)
    : threads_(threads), pool_(threads > 1 ? std::make_unique<Pool>(threads) : nullptr) {}

Executor::~Executor() = default;

void Executor::for_each(std::size_t count, Body body) const {
  std::atomic<std::size_t> next = 0;
  std::mutex failing;
  std::size_t failed_index = count;
  std::exception_ptr failure;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        body(index);
      } catch (...) {
        const std::scoped_lock lock{failing};
        if (index < failed_index) failure = std::current_exception();
        failed_index = std::min(failed_index, index);
      }
    }
  };
  const std::size_t copies = std::min(count, static_cast<std::size_t>(threads_));
  if (copies > 1) {
    spread(copies, work);
  } else {
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace shardless
