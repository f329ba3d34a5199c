#pragma once

#include <shardless/world/frame.hpp>

#include <map>

namespace shardless::inspector {

/// The faults and the unread messages of the ticks that this process has led.
class FaultHistory {
 public:
  /// For each system, so that one which fails for every entity hides no other.
  static constexpr std::size_t max_recent = 50;

  /// A fault and its repeats.
  struct Entry {
    Fault fault;
    std::uint64_t first_tick;
    std::uint64_t last_tick;
    std::uint64_t count = 1;
  };

  struct SystemFaults {
    std::uint64_t count = 0;
    std::vector<Entry> recent;
  };

  void add(const Frame& frame);

  /// By name.
  const std::map<std::string, SystemFaults>& systems() const { return systems_; }
  /// By type.
  const std::map<std::string, std::uint64_t>& dropped() const { return dropped_; }
  std::uint64_t total() const { return total_; }
  /// The body of `GET faults`.
  std::string json(std::uint64_t tick) const;

 private:
  std::map<std::string, SystemFaults> systems_;
  std::map<std::string, std::uint64_t> dropped_;
  std::uint64_t total_ = 0;
};

}  // namespace shardless::inspector
