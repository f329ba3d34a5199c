#pragma once

#include "base/system/time.hpp"

#include <optional>
#include <vector>

namespace shardless::server {

/// Chooses a gateway's slowdown from its load: the time that a round of receiving and sending takes, as a
/// share of the time that one tick leaves it.
class OverloadController {
 public:
  OverloadController(double tick_hz, unsigned max_level, Instant now);

  /// After a send that has covered `ticks`, at least one. `busy` is the time at work since the last such
  /// send.
  void note_round(Instant now, Duration busy, std::size_t ticks);
  unsigned level() const { return level_; }
  /// What the last decision was based on.
  double load() const { return load_; }

 private:
  /// The rounds that one decision is based on.
  struct Window {
    Instant began;
    int rounds = 0;
    double total = 0;
    double worst = 0;
  };
  struct Fall {
    Instant at;
    unsigned from;
    double load;
  };

  void rise(Instant now);
  void fall(Instant now);

  double period_seconds_;
  unsigned level_ = 0;
  double load_ = 0;
  Instant last_round_at_;
  Window window_;
  /// Since then the load has been low enough to fall, and at most `calm_load_`.
  Instant calm_since_;
  double calm_load_ = 0;
  std::optional<Fall> last_fall_;
  /// By level: the load below which the next lower one is worth a try.
  std::vector<double> fall_below_;
};

}  // namespace shardless::server
