#include "sim/task.hpp"

#include "sim/system_run.hpp"

#include <shardless/core/error.hpp>

namespace shardless {

Task::Task(SystemRun& owner) : run(owner), spawns(owner.cell().plan().components) {}

void Task::refuse_outside_system() {
  throw UsageError(
      "entities and queries work only inside their system, and on other threads only in parallel_each");
}

}  // namespace shardless
