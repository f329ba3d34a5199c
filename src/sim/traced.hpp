#pragma once

#include "sim/cell_data.hpp"

namespace shardless {

/// Tells the tracer, if there is one, of the time from here to the end of the scope.
class Traced {
 public:
  using Kind = TraceSpan::Kind;

  Traced(const Environment& environment, Kind kind, std::string_view name, const CellPlace* place = nullptr)
      : environment_(&environment), place_(place), name_(name), kind_(kind) {
    if (environment.settings.tracer != nullptr) began_ = std::chrono::steady_clock::now();
  }
  Traced(const CellData& cell, Kind kind, std::string_view name)
      : Traced(cell.environment, kind, name, &cell.place) {}
  Traced(const Traced&) = delete;
  Traced& operator=(const Traced&) = delete;
  ~Traced() {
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
