#pragma once

#include "server/driver/driver.hpp"

namespace shardless::server {

/// What the local driver and the cluster's have in common: a `LiveWorld`.
class LiveDriver : public Driver {
 public:
  explicit LiveDriver(RunContext& context) : context_(&context) {}

  std::optional<std::uint64_t> open(const RunOptions& options) final;
  const World& world() const final { return live_->world(); }
  bool is_restored() const final { return live_->resumed(); }
  void subscribe(const FrameOptions& options, World::Subscriber subscriber) final {
    live_->subscribe(options, std::move(subscriber));
  }
  void close(bool ends_run) final;
  std::optional<std::vector<WorldInput>> unjournaled_edits(std::uint64_t tick) const final;

 protected:
  virtual LiveWorld open_world(const LiveOptions& options) = 0;

  RunContext& context() const { return *context_; }
  LiveWorld& live() { return *live_; }
  void drop_world() { live_.reset(); }

 private:
  RunContext* context_;
  std::optional<LiveWorld> live_;
};

}  // namespace shardless::server
