#pragma once

#include "inspect/desk.hpp"
#include "inspect/fault_record.hpp"
#include "inspect/tick_log.hpp"

namespace shardless::inspect {

/// What the inspector keeps of a world for as long as the process lives, through all changes of a cluster.
struct Office {
  Desk desk;
  TickLog ticks;
  FaultRecord faults;
  bool paused = false;
  /// Ticks to run although it is paused.
  std::uint64_t steps_left = 0;
};

}  // namespace shardless::inspect
