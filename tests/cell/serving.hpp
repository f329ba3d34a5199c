#pragma once

#include "cell/support.hpp"

namespace shardless::test {

/// A world that survives faults, with all that its frames have told of them.
struct Served {
  Served(const Game& game, RunOptions options) : world(game, surviving(options)) {
    world.subscribe({}, [this](const auto& frame) {
      faults.insert(faults.end(), frame->faults.begin(), frame->faults.end());
      for (const auto& [type, count] : frame->dropped) dropped[type] += count;
    });
  }

  static RunOptions surviving(RunOptions options) {
    options.on_fault = OnFault::set_aside;
    return options;
  }

  template <class Content>
  void send(std::uint64_t user, const Destination& to, Content message) {
    world.submit({.sender = user, .bytes = edit::send(to, message)});
  }

  std::vector<Fault::Cost> costs() const {
    std::vector<Fault::Cost> all;
    for (const Fault& fault : faults) all.push_back(fault.cost);
    return all;
  }

  World world;
  std::vector<Fault> faults;
  std::map<std::string, std::uint64_t> dropped;
};

/// Spreads entities over the four cells of `square`.
inline Position place_of(int index) {
  const auto row = index / 97;
  return {10.0 + (10 * (index % 97)), 10.0 + ((row * 331) % 1000)};
}

inline void require(bool holds) {
  if (!holds) throw std::runtime_error("no");
}

}  // namespace shardless::test
