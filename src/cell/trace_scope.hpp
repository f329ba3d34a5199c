#pragma once

#include "cell/cell_data.hpp"

namespace shardless {

/// Tells the tracer, if there is one, of the time from here to the end of the scope.
class TraceScope {
 public:
  using Kind = TraceSpan::Kind;

  TraceScope(const Environment& environment, Kind kind, std::string_view name,
             const CellPlace* place = nullptr)
      : environment_(&environment), place_(place), name_(name), kind_(kind) {
    if (environment.settings.tracer != nullptr) began_ = std::chrono::steady_clock::now();
  }
  TraceScope(const CellData& cell, Kind kind, std::string_view name)
      : TraceScope(cell.environment, kind, name, &cell.place) {}
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;
  ~TraceScope() {
    if (environment_->settings.tracer != nullptr) report();
  }

 private:
  void report() const;

  const Environment* environment_;
  const CellPlace* place_;
  std::string_view name_;
  Kind kind_;
  std::chrono::steady_clock::time_point began_;
};

}  // namespace shardless
