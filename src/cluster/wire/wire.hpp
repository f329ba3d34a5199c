#pragma once

#include "world/tick/cluster_link.hpp"

namespace shardless::cluster {

/// Numbers a wire's independent queues, of which each has one reader at a time.
using Lane = std::uint16_t;

/// Messages of any size between a fixed set of processes. Those from one sender on one lane arrive once and
/// in order. Threads may call it at the same time.
class Wire {
 public:
  using Message = Interconnect::Batch;

  Wire() = default;
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  virtual ~Wire() = default;

  virtual WorkerIndex self() const = 0;
  virtual WorkerIndex workers() const = 0;

  /// To another process. It does not wait for the receiver.
  virtual void send(WorkerIndex to, Lane lane, Bytes message) = 0;
  /// These two throw `Interrupted` once the wire is hung up.
  virtual std::optional<Message> poll(Lane lane) = 0;
  virtual Message receive(Lane lane) = 0;

  /// Only for this process's readers. What it has sent still arrives.
  virtual void hang_up() = 0;
};

}  // namespace shardless::cluster
