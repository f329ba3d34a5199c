#include "ecs/job_thread.hpp"

namespace shardless {

JobThread::JobThread(Clock& clock) : changed_(clock), thread_(clock.start([this] { work(); })) {}

JobThread::~JobThread() {
  wait();
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_all();
}

void JobThread::start(std::function<void()> job) {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return !job_; });
  job_ = std::move(job);
  changed_.notify_all();
}

bool JobThread::wait() {
  std::unique_lock lock{mutex_};
  const bool was_busy = static_cast<bool>(job_);
  changed_.wait(lock, [&] { return !job_; });
  return was_busy;
}

bool JobThread::busy() {
  const std::scoped_lock lock{mutex_};
  return static_cast<bool>(job_);
}

void JobThread::work() {
  std::unique_lock lock{mutex_};
  while (true) {
    changed_.wait(lock, [&] { return job_ || stopping_; });
    if (!job_) return;
    lock.unlock();
    job_();
    lock.lock();
    job_ = nullptr;
    changed_.notify_all();
  }
}

}  // namespace shardless
