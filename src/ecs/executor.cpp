#include "ecs/executor.hpp"

#include "ecs/cpu_quota.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#ifdef SHARDLESS_PLAIN_THREADS
#include <condition_variable>
#include <thread>
#include <vector>
#else
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <optional>
#endif

namespace shardless {

#ifdef SHARDLESS_PLAIN_THREADS

// ThreadSanitizer cannot see how an uninstrumented oneTBB synchronises, and reports races that are none.
struct Executor::Pool {
  struct Job {
    detail::FunctionRef<void()> work;
    std::size_t running = 0;
  };

  explicit Pool(int threads) {
    // A thread that waits does not help meanwhile, so there is a spare one for each level of nesting.
    constexpr int spares = 3;
    while (std::ssize(helpers) + 1 < threads + spares)
      helpers.emplace_back([this](const std::stop_token& stop) { help(stop); });
  }

  void help(const std::stop_token& stop) {
    std::unique_lock lock{mutex};
    while (job_added.wait(lock, stop, [&] { return !jobs.empty(); })) {
      Job& job = *jobs.back();
      jobs.pop_back();
      ++job.running;
      lock.unlock();
      job.work();
      lock.lock();
      --job.running;
      finished.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable_any job_added;
  std::condition_variable finished;
  std::vector<Job*> jobs;
  std::vector<std::jthread> helpers;
};

int Executor::cores() {
  return within_cpu_quota(std::max(1, static_cast<int>(std::thread::hardware_concurrency())));
}

void Executor::spread(std::size_t copies, detail::FunctionRef<void()> work) const {
  Pool::Job job{work};
  std::unique_lock lock{pool_->mutex};
  pool_->jobs.insert(pool_->jobs.end(), copies - 1, &job);
  pool_->job_added.notify_all();
  lock.unlock();
  work();
  lock.lock();
  std::erase(pool_->jobs, &job);
  pool_->finished.wait(lock, [&] { return job.running == 0; });
}

#else

struct Executor::Pool {
  explicit Pool(int threads) : arena(threads) {
    // An arena gets no more threads than there are cores, unless the process-wide limit is raised. The
    // lowest limit in force applies, so every pool raises it to the same value.
    constexpr std::size_t ample = 1024;
    if (threads > cores()) limit.emplace(tbb::global_control::max_allowed_parallelism, ample);
  }

  std::optional<tbb::global_control> limit;
  tbb::task_arena arena;
};

// oneTBB heeds a quota only from 2022.3.
int Executor::cores() { return within_cpu_quota(tbb::info::default_concurrency()); }

void Executor::spread(std::size_t copies, detail::FunctionRef<void()> work) const {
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
