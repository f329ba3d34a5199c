#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "server/report/tick_times.hpp"

namespace shardless {
class World;
}

namespace shardless::server {

/// Shows on standard error how a run is going.
class Progress {
 public:
  enum class Mode : std::uint8_t {
    /// One line that rewrites itself, in a terminal only, once the run has lasted a second.
    automatic,
    /// A new line each second, and sooner when the number of cells changes.
    lines,
    off,
  };
  static std::optional<Mode> parse_mode(std::string_view name);

  Progress(Mode mode, std::optional<std::uint64_t> last_tick);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void update(const World& world, const TickTimes& times);

  /// Makes way for other text. Any thread may call it.
  void clear();

 private:
  bool due(const World& world, SteadyClock::duration since) const;

  Mode mode_;
  std::optional<std::uint64_t> last_tick_;
  std::atomic<bool> on_screen_ = false;

  // As of the line before.
  SteadyClock::time_point shown_at_ = SteadyClock::now();
  std::uint64_t shown_ticks_ = 0;
  double shown_total_ms_ = 0;
  std::size_t shown_cells_ = 0;
};

}  // namespace shardless::server
