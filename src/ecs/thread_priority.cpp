#include "ecs/thread_priority.hpp"

#ifdef __linux__
#include <sys/resource.h>
#endif

namespace shardless {
namespace {

thread_local bool is_priority_lowered = false;

}  // namespace

void lower_thread_priority() {
  is_priority_lowered = true;
#ifdef __linux__
  // On Linux, niceness belongs to a thread, and new threads inherit it. Five steps leave it a quarter of a
  // contested core. With less, any other program on the machine could starve it.
  constexpr int steps = 5;
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + steps);
#endif
}

bool has_lowered_priority() { return is_priority_lowered; }

}  // namespace shardless
