#pragma once

#include "base/system/time.hpp"

#include <optional>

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
    std::size_t ticks = 0;
    /// In seconds at work.
    double total = 0;
    double worst = 0;
  };
  struct Fall {
    Instant at;
    unsigned from;
    double load;
  };

  /// The load below which the next lower level is worth a try.
  double fall_below() const;
  void rise(Instant now);
  void fall(Instant now);

  double period_seconds_;
  unsigned max_level_;
  unsigned level_ = 0;
  double load_ = 0;
  /// The last window had a small overload, which the next may confirm.
  bool is_in_doubt_ = false;
  Window window_;
  /// Since then the load has been low enough to fall, and at most `calm_load_`.
  Instant calm_since_;
  double calm_load_ = 0;
  /// Unless the level has risen since.
  std::optional<Fall> last_fall_;
  /// If it was followed by the last rise.
  std::optional<Fall> failed_fall_;
};

}  // namespace shardless::server
