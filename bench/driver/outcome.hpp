#pragma once

#include <optional>
#include <string>

#include "driver/series.hpp"

namespace bench {

struct Target {
  bool is_minimum;
  double bound;
};

inline Target at_least(double bound) { return {true, bound}; }
inline Target at_most(double bound) { return {false, bound}; }

struct Figure {
  std::string name;
  std::string unit;
  Series series;
  std::optional<Target> target{};

  bool misses_target() const {
    if (!target) return false;
    // What must never happen must not in any round.
    const double judged = target->bound == 0 ? series.max() : series.median();
    return !(target->is_minimum ? judged >= target->bound : judged <= target->bound);
  }
};

/// What one benchmark found.
struct Outcome {
  std::string title;
  std::vector<Figure> figures;
};

void print_table(const std::string& name, const Outcome& outcome);
void write_json(const std::string& path, const std::string& name, const Outcome& outcome);

}  // namespace bench
