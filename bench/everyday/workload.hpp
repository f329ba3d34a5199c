#pragma once

#include <fmt/format.h>

#include <string>

#include "support/timing.hpp"

/// Walkers on a wrapping square, one to 2 m², each of which moves 1 m in a tick.
namespace everyday {

enum class Kind : std::uint8_t {
  /// Steers away from all within 1 m.
  bump,
  /// Notes the nearest within the reach.
  nearest,
  /// Steers towards its target while that is within the reach, and else takes one within 3 m.
  chase,
  /// Counts the items of all within 1 m.
  bags,
};

inline constexpr float reach = 16;

/// It never changes.
struct Bag {
  std::string name = "a name that is too long to lie within the string";
  std::vector<int> items = std::vector<int>(8, 1);

  static void describe(auto& field) {
    field("name", &Bag::name);
    field("items", &Bag::items);
  }
};

inline double side_for(int count) { return std::max(std::sqrt(2.0 * count), 40.0); }

/// Nanoseconds for each entity and tick, once cells have split and targets are chosen.
double time_ticks(int count, int ticks, const auto& tick) {
  constexpr int warm_up = 12;
  for (int done = 0; done < warm_up; ++done) tick();
  const double taken = bench::milliseconds([&] {
    for (int done = 0; done < ticks; ++done) tick();
  });
  return taken * 1e6 / ticks / count;
}

/// What shows that two programs did the same.
class Work {
 public:
  void add(bool has_target, std::int32_t items_seen) { done_ += items_seen + (has_target ? 1 : 0); }
  void print(double nanoseconds) const { fmt::print(R"({{"ns": {}, "work": {}}})", nanoseconds, done_); }

 private:
  double done_ = 0;
};

}  // namespace everyday
