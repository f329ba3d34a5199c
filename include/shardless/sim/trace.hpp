#pragma once

#include <shardless/core/position.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace shardless {

/// A stretch of one thread's work. Those of a thread nest.
struct TraceSpan {
  enum class Kind : std::uint8_t { tick, phase, cell, system };

  Kind kind = Kind::tick;
  std::string_view name{};
  std::string_view layer{};
  std::uint64_t tick = 0;
  int worker = 0;
  /// None outside a cell, and in the one of the entities without a position.
  std::optional<Box> cell{};
  std::chrono::steady_clock::time_point began{};
  std::chrono::steady_clock::time_point ended{};
};

class Tracer {
 public:
  Tracer() = default;
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer() = default;

  /// It is called as each span ends, on that span's thread, and must not throw.
  virtual void add(const TraceSpan& span) = 0;
};

}  // namespace shardless
