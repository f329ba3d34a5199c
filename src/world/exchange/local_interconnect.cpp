#include "world/exchange/local_interconnect.hpp"

#include <shardless/core/random.hpp>

#include <map>
#include <mutex>

namespace shardless {
namespace {

struct Network {
  struct Inbox {
    std::vector<Interconnect::Batch> batches;
    bool told = false;
  };
  struct Round {
    explicit Round(WorkerIndex workers) : inboxes(workers), notes(workers), unfinished(workers) {}

    std::vector<Inbox> inboxes;
    std::vector<Bytes> notes;
    WorkerIndex reduced = 0;
    WorkerIndex unfinished;
  };

  explicit Network(WorkerIndex count) : workers(count) {}

  Round& round(std::uint64_t number) { return rounds.try_emplace(number, workers).first->second; }

  WorkerIndex workers;
  std::mutex mutex;
  std::map<std::uint64_t, Round> rounds;
};

class LocalInterconnect final : public Interconnect {
 public:
  LocalInterconnect(std::shared_ptr<Network> network, WorkerIndex self, std::uint64_t shuffle)
      : network_(std::move(network)), self_(self), shuffles_(shuffle != 0), random_(combine(shuffle, self)) {}

  WorkerIndex self() const override { return self_; }
  WorkerIndex workers() const override { return network_->workers; }

  void send(std::uint64_t round, WorkerIndex to, Bytes batch) override {
    const std::scoped_lock lock{network_->mutex};
    network_->round(round).inboxes.at(to).batches.push_back({self_, std::move(batch)});
  }

  void reduce(std::uint64_t round, Bytes note) override {
    const std::scoped_lock lock{network_->mutex};
    network_->round(round).notes[self_] = std::move(note);
    ++network_->round(round).reduced;
  }

  std::optional<Reduction> poll_reduction(std::uint64_t round) override {
    const std::scoped_lock lock{network_->mutex};
    Network::Round& state = network_->round(round);
    if (state.reduced < workers() || delayed()) return std::nullopt;
    state.inboxes[self_].told = true;
    Reduction reduction{state.inboxes[self_].batches.size(), state.notes};
    finish_if_empty(round);
    return reduction;
  }

  std::optional<Batch> poll_batch(std::uint64_t round) override {
    const std::scoped_lock lock{network_->mutex};
    const auto state = network_->rounds.find(round);
    if (state == network_->rounds.end()) return std::nullopt;
    auto& [batches, told] = state->second.inboxes[self_];
    if (!told || batches.empty() || delayed()) return std::nullopt;
    const auto next = batches.begin() + (shuffles_ ? random_.below(std::ssize(batches)) : 0);
    Batch batch = std::move(*next);
    batches.erase(next);
    finish_if_empty(round);
    return batch;
  }

  /// All that could still come is from workers that the caller steps itself.
  void wait() override {}

 private:
  bool delayed() { return shuffles_ && random_.chance(0.4); }

  void finish_if_empty(std::uint64_t round) {
    Network::Round& state = network_->round(round);
    if (state.inboxes[self_].batches.empty() && --state.unfinished == 0) network_->rounds.erase(round);
  }

  std::shared_ptr<Network> network_;
  WorkerIndex self_;
  bool shuffles_;
  Random random_;
};

}  // namespace

std::vector<std::unique_ptr<Interconnect>> make_local_interconnects(WorkerIndex workers,
                                                                    std::uint64_t shuffle) {
  const auto network = std::make_shared<Network>(workers);
  std::vector<std::unique_ptr<Interconnect>> interconnects;
  interconnects.reserve(workers);
  for (WorkerIndex worker = 0; worker < workers; ++worker) {
    interconnects.push_back(std::make_unique<LocalInterconnect>(network, worker, shuffle));
  }
  return interconnects;
}

}  // namespace shardless
