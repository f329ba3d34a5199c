#include "cluster/mpi_node.hpp"

#include "cluster/coordinator/cluster_backend.hpp"
#include "cluster/coordinator/worker_demand.hpp"
#include "cluster/follower.hpp"
#include "world/query/world_query.hpp"

#include <fmt/format.h>

namespace shardless::cluster {
namespace {

class MpiCoordinator final : public Coordinator {
 public:
  MpiCoordinator(const MpiOptions& options, WireLink& link)
      : options_(&options), backend_(link, {.link = &link}), demand_(options.tick_seconds) {
    demand_.begin_epoch(system_clock().now(), static_cast<int>(link.workers()));
  }

  LiveWorld open(const Game& game, LiveOptions options) override {
    return LiveWorldAccess::open(game, options, &backend_, nullptr);
  }
  void after_tick(LiveWorld& live) override {
    demand_.add_tick(system_clock().now(), busy_seconds_of(live.world()));
  }
  Directive directive() override { return options_->stop_requested() ? Directive::stop : Directive::go_on; }
  int workers_wanted() const override { return demand_.wanted(); }

 private:
  const MpiOptions* options_;
  ClusterBackend backend_;
  WorkerDemand demand_;
};

Outcome coordinate_ranks(const MpiOptions& options, WireLink& link, const CoordinatorLoop& loop) {
  try {
    const std::vector<Bytes> others = link.collect({});
    for (std::size_t rank = 1; rank <= others.size(); ++rank) {
      if (const auto mismatch = decode<Fingerprint>(others[rank - 1]).mismatch(options.fingerprint))
        throw InputError(fmt::format("the cluster refuses rank {}: {}", rank, *mismatch));
    }
    MpiCoordinator coordinator{options, link};
    return loop(coordinator).value();
  } catch (...) {
    return Outcome::from_exception();
  }
}

/// If the game has failed, rank 0 knows too, and is about to end the run for all.
bool is_finished_soon(Wire& wire) {
  constexpr std::chrono::milliseconds pause{10};
  try {
    for (int left = 300; left > 0 && !wire.poll(orders_lane); --left) system_clock().sleep_for(pause);
    return false;
  } catch (const Interrupted&) {
    return true;
  }
}

}  // namespace

Outcome run_mpi_node(const Game& game, const MpiOptions& options, MpiWire& wire,
                     const CoordinatorLoop& loop) {
  WireLink link{wire};
  if (wire.self() == 0) {
    Outcome outcome = coordinate_ranks(options, link, loop);
    wire.finish(encode(outcome));
    return outcome;
  }
  try {
    link.collect(encode(options.fingerprint));
    std::uint64_t begun_tick = 0;
    follow(game, link, {.link = &link}, options.run, nullptr, nullptr, begun_tick);
  } catch (...) {
    if (!is_finished_soon(wire)) throw;
  }
  return decode<Outcome>(wire.await_finish());
}

}  // namespace shardless::cluster
