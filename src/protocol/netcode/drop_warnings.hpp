#pragma once

#include "base/system/time.hpp"
#include "protocol/drops.hpp"

#include <shardless/detail/base/function_ref.hpp>

#include <string>
#include <utility>
#include <vector>

namespace shardless::protocol {

/// Lines for the log about dropped packets. Anyone can cause some of them, so each kind gets one in 10 s.
class DropWarnings {
 public:
  DropWarnings() { next_.fill(Instant::min()); }

  void add(Drop kind, Instant now, detail::FunctionRef<std::string()> describe) {
    Instant& next = next_[static_cast<std::size_t>(kind)];
    if (now < next) return;
    next = now + std::chrono::seconds{10};
    lines_.push_back(describe());
  }

  std::vector<std::string> take() { return std::exchange(lines_, {}); }

 private:
  std::array<Instant, Drops::names.size()> next_;
  std::vector<std::string> lines_;
};

}  // namespace shardless::protocol
