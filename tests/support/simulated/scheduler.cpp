#include "support/simulated/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shardless::simulation {
namespace {

/// As on a real machine, `Instant{}` is long ago.
constexpr Instant simulation_start{std::chrono::hours{24}};

void await_turn(Scheduler::Strand& strand) {
  // It fails only when a signal interrupts it.
  while (sem_wait(&strand.turn) != 0) {
  }
}

}  // namespace

Scheduler::Scheduler(std::uint64_t seed, Duration limit)
    : seed_(seed), random_(mix(seed)), now_(simulation_start), limit_(simulation_start + limit) {
  first_.id = std::this_thread::get_id();
}

Scheduler::~Scheduler() {
  if (alive_.size() > 1) fail("the clock is destroyed before its threads");
}

void Scheduler::start(Strand& strand, std::function<void()> body) {
  check_caller();
  strand.thread = std::thread{[this, &strand, work = std::move(body)]() mutable {
    await_turn(strand);
    work();
    // The destructors of what it captured may wait too.
    work = nullptr;
    strand.ended = true;
    std::erase(alive_, &strand);
    wake_all(strand.joiners);
    hand_over_to(choose());
  }};
  strand.id = strand.thread.get_id();
  alive_.push_back(&strand);
  runnable_.push_back(&strand);
}

void Scheduler::join(Strand& strand) {
  if (!strand.ended) wait(strand.joiners, Instant::max());
  strand.thread.join();
}

void Scheduler::wait(Waiters& waiters, Instant deadline) {
  check_caller();
  if (in_task_) fail("a handler or a task waits");
  Strand& self = *running_;
  waiters.push_back(&self);
  self.waits_among = &waiters;
  self.deadline = {deadline, ++slots_};
  if (deadline != Instant::max()) sleepers_.emplace(self.deadline, &self);

  Strand& next = choose();
  if (&next == &self) return;
  hand_over_to(next);
  await_turn(self);
}

void Scheduler::wake_all(Waiters& waiters) {
  check_caller();
  while (!waiters.empty()) wake(*waiters.back());
}

void Scheduler::run_at(Group& group, Instant when, std::function<void()> body) {
  check_caller();
  tasks_.emplace(Slot{std::max(when, now()), ++slots_}, Task{&group, std::move(body)});
}

void Scheduler::resume(Group& group) {
  check_caller();
  group.paused = false;
  runnable_.insert(runnable_.end(), group.held_strands.begin(), group.held_strands.end());
  group.held_strands.clear();
  tasks_.merge(group.held_tasks);
}

void Scheduler::check_caller() const {
  if (running_->id != std::this_thread::get_id()) fail("a thread that the clock did not start uses it");
}

void Scheduler::wake(Strand& strand) {
  std::erase(*strand.waits_among, &strand);
  sleepers_.erase(strand.deadline);
  runnable_.push_back(&strand);
}

void Scheduler::run_first_task() {
  auto entry = tasks_.extract(tasks_.begin());
  Group& group = *entry.mapped().group;
  if (group.paused) {
    group.held_tasks.insert(std::move(entry));
    return;
  }
  in_task_ = true;
  entry.mapped().body();
  in_task_ = false;
}

void Scheduler::advance_time() {
  Instant next = Instant::max();
  if (!sleepers_.empty()) next = sleepers_.begin()->first.first;
  if (!tasks_.empty()) next = std::min(next, tasks_.begin()->first.first);
  if (next == Instant::max()) fail("deadlock: every thread is paused or waits with no deadline");
  if (next > limit_) fail("the run does not end within the clock's limit");
  now_.store(next, std::memory_order_relaxed);
}

Scheduler::Strand& Scheduler::choose() {
  while (true) {
    while (!sleepers_.empty() && sleepers_.begin()->first.first <= now()) wake(*sleepers_.begin()->second);
    const bool task_is_due = !tasks_.empty() && tasks_.begin()->first.first <= now();
    const std::size_t choices = runnable_.size() + (task_is_due ? 1 : 0);
    if (choices == 0) {
      advance_time();
      continue;
    }
    const std::size_t choice = random_.below(choices);
    if (choice == runnable_.size()) {
      run_first_task();
      continue;
    }
    std::swap(runnable_[choice], runnable_.back());
    Strand& strand = *runnable_.back();
    runnable_.pop_back();
    if (!strand.group->paused) return strand;
    strand.group->held_strands.push_back(&strand);
  }
}

void Scheduler::hand_over_to(Strand& next) {
  ++switches_;
  running_ = &next;
  sem_post(&next.turn);
}

void Scheduler::fail(const std::string& reason) const {
  fmt::print(stderr, "simulation with seed {}, after {:.6f} s: {}\n", seed_,
             in_seconds(now() - simulation_start), reason);
  for (const Strand* strand : alive_)
    fmt::print(stderr, "  a thread of {}{}\n", strand->group->name, strand->group->paused ? ", paused" : "");
  std::abort();
}

}  // namespace shardless::simulation
