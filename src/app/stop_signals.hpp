#pragma once

#include <csignal>

#include "app/clock.hpp"

namespace shardless::app {

/// While it lives, the first SIGINT or SIGTERM only asks for a stop, and the second kills the process.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  bool received() const;

 private:
  struct sigaction previous_interrupt_{};
  struct sigaction previous_terminate_{};
};

}  // namespace shardless::app
