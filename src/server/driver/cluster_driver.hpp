#pragma once

#include "server/driver/live_driver.hpp"

namespace shardless::server {

/// Runs a cluster's world on its coordinator, for as long as the workers stay the same.
class ClusterDriver final : public LiveDriver {
 public:
  ClusterDriver(RunContext& run_context, cluster::Coordinator& coordinator)
      : LiveDriver(run_context), coordinator_(&coordinator) {}

  void tick() override;
  cluster::Directive directive() override;
  void add_totals(RunTotals& totals) override { totals.workers_wanted = coordinator_->workers_wanted(); }
  void expose(inspector::InspectedWorld& inspected) override;
  void restore_controls(inspector::InspectorState& state) override;
  void update_controls(inspector::InspectorState& state) override;
  bool is_behind() const override { return coordinator_->is_behind(); }
  bool release() override { return false; }

 private:
  LiveWorld open_world(const LiveOptions& options) override {
    return coordinator_->open(context().game, options);
  }

  cluster::Coordinator* coordinator_;
};

}  // namespace shardless::server
