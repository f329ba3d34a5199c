#pragma once

#include "base/system/clock.hpp"

#include <shardless/core/random.hpp>

#include <semaphore.h>

#include <atomic>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace shardless::simulation {

/// Decides from a seed which one of its threads runs. Only that one calls it, so it needs no mutex.
class Scheduler {
 public:
  struct Strand;
  using Waiters = std::vector<Strand*>;
  /// The count orders those of one instant, which an address would not do the same way in each run.
  using Slot = std::pair<Instant, std::uint64_t>;

  struct Group;
  struct Task {
    Group* group;
    std::function<void()> body;
  };

  /// What is paused together.
  struct Group {
    std::string name;
    bool paused = false;
    std::vector<Strand*> held_strands{};
    std::map<Slot, Task> held_tasks{};
  };

  /// One real thread.
  struct Strand {
    explicit Strand(Group& owner) : group(&owner) { sem_init(&turn, 0, 0); }
    Strand(const Strand&) = delete;
    Strand& operator=(const Strand&) = delete;
    ~Strand() { sem_destroy(&turn); }

    Group* group;
    /// Not the standard semaphore, which spins and yields before it sleeps.
    sem_t turn{};
    std::thread thread;
    std::thread::id id;
    Waiters* waits_among = nullptr;
    Slot deadline{};
    Waiters joiners;
    bool ended = false;
  };

  /// The calling thread becomes its first strand.
  Scheduler(std::uint64_t seed, Duration limit);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  Instant now() const { return now_.load(std::memory_order_relaxed); }
  std::uint64_t switches() const { return switches_; }

  void start(Strand& strand, std::function<void()> body);
  void join(Strand& strand);
  void wait(Waiters& waiters, Instant deadline);
  void wake_all(Waiters& waiters);
  void run_at(Group& group, Instant when, std::function<void()> body);
  void resume(Group& group);

 private:
  void check_caller() const;
  void wake(Strand& strand);
  void run_first_task();
  void advance_time();
  Strand& choose();
  void hand_over_to(Strand& next);
  [[noreturn]] void fail(const std::string& reason) const;

  std::uint64_t seed_;
  Random random_;
  std::atomic<Instant> now_;
  Instant limit_;
  std::uint64_t slots_ = 0;
  std::uint64_t switches_ = 0;

  Group root_{"the simulation"};
  Strand first_{root_};
  Strand* running_ = &first_;
  bool in_task_ = false;
  std::vector<Strand*> alive_{&first_};
  std::vector<Strand*> runnable_;
  std::map<Slot, Strand*> sleepers_;
  std::map<Slot, Task> tasks_;
};

}  // namespace shardless::simulation
