#pragma once

#include "view.hpp"

#include <deque>
#include <variant>

namespace arena {

/// The latest streaks, pulses and hit markers. They are kept after they have faded, for the kill-cam.
class Effects {
 public:
  /// It listens to the prediction, which must not be updated once it has gone.
  explicit Effects(Predictor& prediction);
  Effects(const Effects&) = delete;
  Effects& operator=(const Effects&) = delete;

  /// Each starts when it has come.
  void draw_live(const View& view) const;
  /// Each starts at its tick.
  void draw_past(const View& view, double tick, double tick_hz) const;

 private:
  using Flash = std::variant<Streak, Pulse, Hit>;
  struct Entry {
    Flash flash;
    std::uint64_t tick;
    std::uint64_t came_ms;
  };

  void add(const Flash& flash, std::uint64_t tick);

  std::deque<Entry> entries_;
};

}  // namespace arena
