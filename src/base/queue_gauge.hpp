#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace shardless {

/// How full one queue is, for the inspector and the metrics.
struct QueueGauge {
  /// In lower case with underscores, since it becomes a metric's label.
  std::string name{};
  std::size_t size = 0;
  std::optional<std::size_t> limit{};

  static void describe(auto& field) {
    field("name", &QueueGauge::name);
    field("size", &QueueGauge::size);
    field("limit", &QueueGauge::limit);
  }
};

}  // namespace shardless
