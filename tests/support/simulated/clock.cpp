#include "support/simulated/clock.hpp"

namespace shardless::simulation {
namespace {

class SimulatedSignal final : public Clock::Signal {
 public:
  explicit SimulatedSignal(Scheduler& scheduler) : scheduler_(&scheduler) {}

  void wait_until(std::unique_lock<std::mutex>& lock, Instant deadline) override {
    lock.unlock();
    scheduler_->wait(waiters_, deadline);
    lock.lock();
  }
  void notify_all() override { scheduler_->wake_all(waiters_); }

 private:
  Scheduler* scheduler_;
  Scheduler::Waiters waiters_;
};

class SimulatedThread final : public Clock::Thread {
 public:
  SimulatedThread(Scheduler& scheduler, Scheduler::Group& group, std::function<void()> body)
      : scheduler_(&scheduler), strand_(group) {
    scheduler.start(strand_, std::move(body));
  }
  ~SimulatedThread() override { scheduler_->join(strand_); }

 private:
  Scheduler* scheduler_;
  Scheduler::Strand strand_;
};

}  // namespace

std::unique_ptr<Clock::Signal> SimulatedProcess::make_signal() {
  return std::make_unique<SimulatedSignal>(*scheduler_);
}

std::unique_ptr<Clock::Thread> SimulatedProcess::start(std::function<void()> body) {
  return std::make_unique<SimulatedThread>(*scheduler_, group_, std::move(body));
}

}  // namespace shardless::simulation
