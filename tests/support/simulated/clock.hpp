#pragma once

#include "support/simulated/scheduler.hpp"

#include <deque>

namespace shardless::simulation {

/// The clock as one simulated process has it. The threads that it starts are that process's.
class SimulatedProcess final : public Clock {
 public:
  SimulatedProcess(Scheduler& scheduler, std::string name)
      : scheduler_(&scheduler), group_{std::move(name)} {}

  Instant now() const override { return scheduler_->now(); }
  std::unique_ptr<Signal> make_signal() override;
  std::unique_ptr<Thread> start(std::function<void()> body) override;

  /// Like SIGSTOP and SIGCONT. A thread that pauses its own process runs on until it waits.
  void pause() { group_.paused = true; }
  void resume() { scheduler_->resume(group_); }

  /// Runs `task` then, or once the process is resumed; those of one instant in the order of the calls. It
  /// borrows a thread that waits, which saves two switches, so it must neither wait nor throw.
  void run_at(Instant when, std::function<void()> task) { scheduler_->run_at(group_, when, std::move(task)); }

 private:
  Scheduler* scheduler_;
  Scheduler::Group group_;
};

/// Runs real threads one at a time, in an order that depends on the seed alone, and jumps ahead in time when
/// all of them wait. The thread that constructs it is one of them. Any other thread may call only `now`.
///
/// It aborts, naming the seed and the threads, on a deadlock and once `limit` has passed in simulated time.
class SimulatedClock final : public Clock {
 public:
  explicit SimulatedClock(std::uint64_t seed, Duration limit = std::chrono::hours{1})
      : scheduler_(seed, limit) {}

  Instant now() const override { return scheduler_.now(); }
  std::unique_ptr<Signal> make_signal() override { return own_.make_signal(); }
  std::unique_ptr<Thread> start(std::function<void()> body) override { return own_.start(std::move(body)); }
  /// As a process's, but never paused.
  void run_at(Instant when, std::function<void()> task) { own_.run_at(when, std::move(task)); }

  /// It lasts as long as the clock.
  SimulatedProcess& add_process(std::string name) {
    return processes_.emplace_back(scheduler_, std::move(name));
  }

  /// From one thread to another, which is most of what a simulation costs.
  std::uint64_t switches() const { return scheduler_.switches(); }

 private:
  // First, so that they are still there when the scheduler names the threads that outlive it.
  std::deque<SimulatedProcess> processes_;
  Scheduler scheduler_;
  SimulatedProcess& own_ = add_process("the simulation");
};

}  // namespace shardless::simulation
