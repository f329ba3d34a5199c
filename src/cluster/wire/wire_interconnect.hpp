#pragma once

#include "cluster/wire/reduction_tree.hpp"
#include "cluster/wire/wire.hpp"

#include <deque>
#include <map>

namespace shardless::cluster {

/// Rounds on one lane of a wire. Batches go straight to their workers, and reductions up and down the tree.
class WireInterconnect final : public Interconnect {
 public:
  WireInterconnect(Wire& wire, Lane lane) : wire_(&wire), lane_(lane), tree_(wire.self(), wire.workers()) {}

  WorkerIndex self() const override { return wire_->self(); }
  WorkerIndex workers() const override { return wire_->workers(); }

  void send(std::uint64_t round, WorkerIndex to, Bytes batch) override;
  void reduce(std::uint64_t round, Bytes note) override;
  std::optional<Reduction> poll_reduction(std::uint64_t round) override;
  std::optional<Batch> poll_batch(std::uint64_t round) override;
  void wait() override { take_in(wire_->receive(lane_)); }

 private:
  enum class Kind : std::uint8_t { batch, upward, downward };

  /// A worker that gets no batch, or has nothing to say, has no entry.
  struct Summary {
    std::map<WorkerIndex, std::uint32_t> batches_for{};
    std::map<WorkerIndex, Bytes> notes{};

    static void describe(auto& field) {
      field("batches_for", &Summary::batches_for);
      field("notes", &Summary::notes);
    }
  };

  struct Progress {
    Summary summary{};
    /// This worker, and its children.
    WorkerIndex contributions = 0;
    bool reduced = false;
    std::deque<Batch> batches{};
  };

  void post(WorkerIndex to, std::uint64_t round, Kind kind, Bytes bytes);
  void take_in(Wire::Message message);
  void take_in_all();
  void count_contribution(std::uint64_t round);
  void pass_down(std::uint64_t round);

  Wire* wire_;
  Lane lane_;
  ReductionTree tree_;
  std::map<std::uint64_t, Progress> rounds_;
};

}  // namespace shardless::cluster
