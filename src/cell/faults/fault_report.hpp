#pragma once

#include "cell/faults/failure.hpp"
#include "cell/messages/outbox.hpp"

namespace shardless {

/// What a tick or a layer's run has gone on without, in a form that needs no plan. It is no part of the
/// state.
struct FaultReport {
  std::vector<Fault> faults{};
  /// By type: how many messages or events nothing has read.
  std::map<std::string, std::uint64_t> dropped{};

  void add(const Channels& channels, std::span<const Failure> failures, const Outbox& outbox);
  void add(const FaultReport& other);

  static void describe(auto& field) {
    field("faults", &FaultReport::faults);
    field("dropped", &FaultReport::dropped);
  }
};

}  // namespace shardless
