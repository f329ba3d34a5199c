#pragma once

#include "base/system/prefetch.hpp"

#include <cstdint>
#include <memory_resource>
#include <vector>

namespace shardless::gateway {

/// What a client calls an entity while it has it in view.
using Handle = std::uint32_t;

/// Gives out one client's handles, and keeps them low, since the highest decides how many bits each takes.
class Handles {
 public:
  explicit Handles(std::pmr::memory_resource& memory) : spare_(&memory) {}

  /// One past the highest so far.
  Handle end() const { return end_; }
  std::size_t in_use() const { return end_ - spare_.size(); }

  Handle take() {
    if (spare_.empty()) return end_++;
    const Handle handle = spare_.back();
    spare_.pop_back();
    return handle;
  }
  void give_back(Handle handle) { spare_.push_back(handle); }
  void prefetch() const { prefetch_memory(spare_.data() + spare_.size()); }

 private:
  std::pmr::vector<Handle> spare_;
  Handle end_ = 0;
};

}  // namespace shardless::gateway
