#pragma once

#include "cluster/wire/wire_inbox.hpp"

namespace bench {

struct Count {
  double messages = 0;
  double bytes = 0;
};

/// What has passed between all workers.
struct Counts {
  std::map<shardless::cluster::Lane, Count> by_lane;
  Count to_coordinator;
};

/// Joins threads of one process as NATS or MPI would join processes, and counts what they say.
class CountingNetwork {
 public:
  explicit CountingNetwork(shardless::WorkerIndex workers) {
    for (shardless::WorkerIndex worker = 0; worker < workers; ++worker) ends_.emplace_back(*this, worker);
  }

  shardless::cluster::Wire& wire(shardless::WorkerIndex worker) { return ends_.at(worker); }

  /// Since the last call.
  Counts take_counts() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(counts_, {});
  }

 private:
  class End final : public shardless::cluster::Wire {
   public:
    using Lane = shardless::cluster::Lane;
    using WorkerIndex = shardless::WorkerIndex;

    End(CountingNetwork& network, WorkerIndex self) : network_(&network), self_(self) {}

    WorkerIndex self() const override { return self_; }
    WorkerIndex workers() const override { return static_cast<WorkerIndex>(network_->ends_.size()); }
    std::optional<Message> poll(Lane lane) override { return inbox_.poll(lane); }
    Message receive(Lane lane) override { return inbox_.receive(lane); }
    void hang_up() override { inbox_.hang_up(); }

    void send(WorkerIndex to, Lane lane, shardless::Bytes message) override {
      const auto add_to = [&](Count& count) {
        ++count.messages;
        count.bytes += static_cast<double>(message.size());
      };
      const std::scoped_lock lock{network_->mutex_};
      add_to(network_->counts_.by_lane[lane]);
      if (to == 0) add_to(network_->counts_.to_coordinator);
      network_->ends_.at(to).inbox_.add(lane, {self_, std::move(message)});
    }

   private:
    CountingNetwork* network_;
    WorkerIndex self_;
    shardless::cluster::WireInbox inbox_{shardless::system_clock()};
  };

  std::deque<End> ends_;
  std::mutex mutex_;
  Counts counts_;
};

}  // namespace bench
