#pragma once

#include "server/driver/driver.hpp"

namespace shardless::server {

/// Runs a stored world again from its journal.
class ReplayDriver final : public Driver {
 public:
  explicit ReplayDriver(RunContext& context) : context_(&context) {}

  std::optional<std::uint64_t> open(const RunOptions& run_options) override;
  const World& world() const override { return replay_->world(); }
  bool is_restored() const override { return true; }
  void subscribe(const FrameOptions& options, World::Subscriber subscriber) override {
    replay_->subscribe(options, std::move(subscriber));
  }
  void tick() override { replay_->step(); }
  cluster::Directive directive() override;
  void close(bool ends_run) override;
  void expose(inspector::InspectedWorld& inspected) override;
  void update_controls(inspector::InspectorState& state) override;

 private:
  RunContext* context_;
  std::optional<Replay> replay_;
};

}  // namespace shardless::server
