#pragma once

#include <algorithm>
#include <vector>

namespace bench {

/// One value from each round, of which there is at least one.
struct Series {
  std::vector<double> values;

  double min() const { return std::ranges::min(values); }
  double max() const { return std::ranges::max(values); }
  double median() const {
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
  }

  /// Round by round, so that a slow spell of the machine tends to hit both sides.
  friend Series operator/(Series above, const Series& below) {
    for (std::size_t round = 0; round < above.values.size(); ++round)
      above.values[round] /= below.values[round];
    return above;
  }
  friend Series operator+(Series left, const Series& right) { return std::move(left) - (right * -1); }
  friend Series operator-(Series left, const Series& right) {
    for (std::size_t round = 0; round < left.values.size(); ++round)
      left.values[round] -= right.values[round];
    return left;
  }
  friend Series operator*(Series series, double factor) {
    for (double& value : series.values) value *= factor;
    return series;
  }
};

}  // namespace bench
